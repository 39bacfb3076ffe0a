//! Decides when a run must stop, and makes sure that the program cannot carry on.

use std::cell::{Cell, RefCell};
use std::ptr;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use kernel::failure::Origin;
use kernel::{Code, Failure};
use rquickjs::allocator::{Allocator, RustAllocator};
use rquickjs::{Context, Runtime, qjs};

use crate::fault;
use crate::heap::Heap;

/// Leaves most of a 2 MiB thread to the caller and to host functions.
const STACK_BYTES: usize = 768 << 10;
/// The VM asks for its small objects in blocks below this size.
const SMALL_BYTES: usize = 16 << 10;
/// Room for small objects between passing the limit and the VM's next poll.
const SPARE_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub memory_bytes: usize,
    /// Time in the VM, not in host functions. Some array built-ins, such as `join` and `sort`, never
    /// poll, so only a [`Watch`](crate::Watch) shows that one call over a vast sparse array is overdue.
    pub time: Duration,
}

#[derive(Clone, Copy)]
enum Stop {
    Interrupt,
    Memory,
    Time,
}

pub struct Guard {
    pub heap: Heap,
    limits: Cell<Limits>,
    interrupt: RefCell<Arc<AtomicBool>>,
    started: Cell<Instant>,
    in_host: Cell<Duration>,
    /// The first reason stays, whatever the program catches.
    stop: Cell<Option<Stop>>,
    unwinding: Cell<bool>,
}

impl Guard {
    pub fn new(limits: Limits, interrupt: Arc<AtomicBool>) -> Rc<Self> {
        let (heap, in_host, stop, unwinding) = Default::default();
        let (limits, interrupt, started) = (limits.into(), interrupt.into(), Instant::now().into());
        Rc::new(Self { heap, limits, interrupt, started, in_host, stop, unwinding })
    }

    /// For another run. One that was stopped has none.
    pub fn begin(&self, limits: Limits, interrupt: Arc<AtomicBool>) {
        self.limits.set(limits);
        self.interrupt.replace(interrupt);
        self.started.set(Instant::now());
        self.in_host.take();
        self.admits(0);
    }

    pub fn runtime(self: &Rc<Self>) -> rquickjs::Result<Runtime> {
        let runtime = Runtime::new_with_alloc(Metered(self.clone()))?;
        runtime.set_max_stack_size(STACK_BYTES);
        Ok(runtime)
    }

    #[expect(unsafe_code, reason = "the safe call takes a lock that the running VM holds")]
    pub fn watch(self: &Rc<Self>, context: &Context) {
        let (guard, runtime) = (self.clone(), context.get_runtime_ptr());
        context.runtime().set_interrupt_handler(Some(Box::new(move || {
            let stop = guard.must_stop();
            if stop {
                guard.unwinding.set(true);
                // Built-ins such as `new Promise` swallow the interruption. With no stack, no call starts.
                // SAFETY: only this runtime calls the handler, on its own thread.
                unsafe { qjs::JS_SetMaxStackSize(runtime, 1) };
            }
            stop
        })));
    }

    pub fn off_the_clock<T>(&self, work: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        crate::watch::set(None);
        let outcome = work();
        self.in_host.set(self.in_host.get() + began.elapsed());
        self.show_deadline();
        outcome
    }

    pub fn show_deadline(&self) {
        crate::watch::set(
            self.started.get().checked_add(self.in_host.get().saturating_add(self.limits.get().time)),
        );
    }

    pub fn must_stop(&self) -> bool {
        if self.interrupt.borrow().load(Ordering::Relaxed) {
            self.note(Stop::Interrupt);
        } else if self.started.get().elapsed().saturating_sub(self.in_host.get()) > self.limits.get().time {
            self.note(Stop::Time);
        }
        self.stop.get().is_some()
    }

    pub fn check(&self) -> Result<(), Failure> {
        self.must_stop();
        let Limits { memory_bytes, time } = self.limits.get();
        Err(match self.stop.get() {
            None => return Ok(()),
            Some(Stop::Interrupt) => {
                Failure::new(Code::Cancelled, "The program was interrupted.").by(Origin::Program)
            }
            Some(Stop::Memory) => {
                let mebibytes = memory_bytes as f64 / f64::from(1 << 20);
                fault(format!("The program needed more than its {mebibytes} MiB of memory and was stopped."))
            }
            Some(Stop::Time) => fault(format!(
                "The program computed for more than {time:?} and was stopped; look for an endless loop."
            )),
        })
    }

    fn note(&self, stop: Stop) {
        self.stop.set(self.stop.get().or(Some(stop)));
    }

    fn admits(&self, bytes: usize) -> bool {
        let total = self.heap.used_bytes.get().saturating_add(bytes);
        if total > self.limits.get().memory_bytes {
            self.note(Stop::Memory);
        }
        if bytes > SMALL_BYTES {
            // The VM polls by counting operations, so a loop of large ones would overrun by far.
            return !self.must_stop();
        }
        // The error that ends a run is itself allocated, and could be caught if that failed.
        self.unwinding.get() || total <= self.limits.get().memory_bytes.saturating_add(SPARE_BYTES)
    }
}

/// Counts the VM's memory. The VM's own limit only throws an error, which a program can catch.
struct Metered(Rc<Guard>);

// SAFETY: every block comes from `RustAllocator` and goes back to the heap; a refusal is a null pointer.
#[expect(unsafe_code, reason = "an allocator handles raw memory")]
unsafe impl Allocator for Metered {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        if self.0.admits(size) {
            unsafe { self.0.heap.add(RustAllocator.alloc(size)) }
        } else {
            ptr::null_mut()
        }
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        match self.0.admits(count.saturating_mul(size)) {
            true => unsafe { self.0.heap.add(RustAllocator.calloc(count, size)) },
            false => ptr::null_mut(),
        }
    }

    unsafe fn dealloc(&mut self, block: *mut u8) {
        unsafe { self.0.heap.free(block) }
    }

    unsafe fn realloc(&mut self, block: *mut u8, size: usize) -> *mut u8 {
        if block.is_null() {
            return self.alloc(size);
        }
        let more = size.saturating_sub(unsafe { Self::usable_size(block) });
        if more == 0 || self.0.admits(more) {
            unsafe { self.0.heap.resize(block, size) }
        } else {
            ptr::null_mut()
        }
    }

    unsafe fn usable_size(block: *mut u8) -> usize {
        unsafe { RustAllocator::usable_size(block) }
    }
}
