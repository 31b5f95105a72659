mod canonical;
mod coer;
mod network;
mod public;
mod real_data;
mod round_trip;
mod strategies;
mod time;
