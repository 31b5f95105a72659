mod issuing;
mod support;
