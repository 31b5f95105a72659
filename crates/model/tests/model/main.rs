mod devices;
mod papers;
mod queues;
