mod catalogue;
mod kems;
mod signatures;
