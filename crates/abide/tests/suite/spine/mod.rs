//! From a message to its reply: runs, tools, models, crashes and the command line.

mod first_message;
