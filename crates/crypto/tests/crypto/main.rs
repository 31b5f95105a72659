mod catalogue;
mod signatures;
