mod catalogue;
mod ieee1609;
mod kems;
mod signatures;
