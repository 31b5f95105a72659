mod http;
mod operator;
mod requests;
mod samples;
mod state;
mod support;
