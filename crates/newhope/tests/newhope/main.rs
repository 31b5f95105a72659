mod behaviour;
mod known_answers;
mod support;
