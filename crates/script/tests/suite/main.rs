mod compiling;
mod running;
