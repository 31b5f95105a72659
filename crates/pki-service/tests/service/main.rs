mod http;
mod requests;
mod state;
mod support;
