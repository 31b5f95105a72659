mod files;
mod handshakes;
mod refusals;
mod support;
