mod bench;
mod encoded;
mod published;
mod queues;
mod requirements;
mod support;
