//! The folds, over histories that the real rules write.

mod pushes;
mod world;
