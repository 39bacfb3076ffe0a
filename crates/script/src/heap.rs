//! A VM's memory. It is counted, and it can be put back as it was, byte for byte, which is far quicker than making a VM.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::ptr;

use rquickjs::allocator::{Allocator, RustAllocator};

/// A block, with its bytes.
type Kept = (*mut u8, Box<[u8]>);

#[derive(Default)]
pub struct Heap {
    pub used_bytes: Cell<usize>,
    /// The blocks that are not part of the image.
    later: RefCell<HashSet<*mut u8>>,
    /// These are freed only with the heap.
    image: RefCell<Vec<Kept>>,
}

#[expect(unsafe_code, reason = "an allocator handles raw memory")]
impl Heap {
    /// Counts a new block of `RustAllocator`, or nothing for a null pointer.
    pub unsafe fn add(&self, block: *mut u8) -> *mut u8 {
        if !block.is_null() {
            self.later.borrow_mut().insert(block);
            self.used_bytes.set(self.used_bytes.get() + unsafe { RustAllocator::usable_size(block) });
        }
        block
    }

    /// `block` is one of this heap's.
    pub unsafe fn free(&self, block: *mut u8) {
        self.used_bytes.set(self.used_bytes.get() - unsafe { RustAllocator::usable_size(block) });
        if self.later.borrow_mut().remove(&block) {
            unsafe { RustAllocator.dealloc(block) }
        }
    }

    /// `block` is one of this heap's. It stays as it is if this gives a null pointer.
    pub unsafe fn resize(&self, block: *mut u8, size: usize) -> *mut u8 {
        let (old, may_move) =
            (unsafe { RustAllocator::usable_size(block) }, self.later.borrow().contains(&block));
        let new =
            if may_move { unsafe { RustAllocator.realloc(block, size) } } else { RustAllocator.alloc(size) };
        if !new.is_null() {
            if !may_move {
                unsafe { ptr::copy_nonoverlapping(block, new, old.min(size)) };
            }
            self.later.borrow_mut().remove(&block);
            self.used_bytes.set(self.used_bytes.get() - old);
        }
        unsafe { self.add(new) }
    }

    /// Makes the image, once, while the VM is not running.
    pub unsafe fn keep(&self) {
        let copy = |block: *mut u8| {
            let mut bytes = vec![0; unsafe { RustAllocator::usable_size(block) }].into_boxed_slice();
            unsafe { ptr::copy_nonoverlapping(block, bytes.as_mut_ptr(), bytes.len()) };
            (block, bytes)
        };
        *self.image.borrow_mut() = self.later.take().into_iter().map(copy).collect();
    }

    /// The VM must not be running, and nothing that was taken from it since the image may be held.
    pub unsafe fn restore(&self) {
        self.later.take().into_iter().for_each(|block| unsafe { RustAllocator.dealloc(block) });
        self.used_bytes.set(0);
        for (block, bytes) in self.image.borrow().iter() {
            unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), *block, bytes.len()) };
            self.used_bytes.set(self.used_bytes.get() + bytes.len());
        }
    }
}

impl Drop for Heap {
    #[expect(unsafe_code, reason = "an allocator handles raw memory")]
    fn drop(&mut self) {
        let blocks =
            self.later.take().into_iter().chain(self.image.take().into_iter().map(|(block, _)| block));
        // SAFETY: the VM's allocator holds the heap, so the VM has gone.
        blocks.for_each(|block| unsafe { RustAllocator.dealloc(block) });
    }
}
