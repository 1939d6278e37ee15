//! The built program, driven from outside as a user or a script would.

mod bad_input;
mod matches;
mod program;
