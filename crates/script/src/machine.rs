//! A VM with a program's modules loaded and not yet evaluated. After each use its memory is put back as it was.
//!
//! So nothing outside that memory may keep a value of a run. The VM's library does that only for a job that has failed,
//! which is why promises are awaited with [`settled`]. Check this again for each new version of it.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use kernel::{Code, Failure};
use rquickjs::context::intrinsic::{Date, Json, MapSet, Promise, Proxy, RegExp, TypedArrays};
use rquickjs::function::Rest;
use rquickjs::{Context, Ctx, Exception, Function, IntoJs, Module, Object, Value, qjs};

use crate::guard::{Guard, Limits};
use crate::json;

/// A short run ends before it has made so much, and so collects no garbage.
const FIRST_GARBAGE_BYTES: usize = 512 << 10;

/// There is no `Eval`, so the only code in the VM is what the compiler has screened.
pub type Language = (Date, Json, MapSet, Promise, Proxy, RegExp, TypedArrays);

pub type Host<'a> = &'a mut dyn FnMut(&str, &str) -> Result<String, Failure>;

type Lent = Rc<RefCell<Option<Host<'static>>>>;

struct Loaded<'js> {
    modules: Vec<Module<'js>>,
    host: Object<'js>,
    /// A program may drop these, and what they hold lies outside the VM's memory, where it cannot be put back.
    _functions: Vec<Function<'js>>,
}

pub struct Machine {
    /// It is dropped before the context.
    loaded: Loaded<'static>,
    context: Context,
    lent: Lent,
    pub guard: Rc<Guard>,
    pub methods: Vec<String>,
}

// SAFETY: all that shares its counted pointers is inside it, and each use tells the VM where the thread's stack is.
#[expect(unsafe_code, reason = "the VM's types are for one thread at a time")]
unsafe impl Send for Machine {}

#[expect(
    unsafe_code,
    reason = "the VM's values and functions cannot borrow, and it does not verify bytecode"
)]
impl Machine {
    /// This build of the VM has written `bytecode`, which must outlive the machine.
    pub fn new(
        bytecode: &[&[u8]],
        methods: &[&str],
        limits: Limits,
        interrupt: Arc<AtomicBool>,
    ) -> Result<Self, Failure> {
        let (guard, lent) = (Guard::new(limits, interrupt), Lent::default());
        let unstarted = |error: rquickjs::Error| {
            guard
                .check()
                .err()
                .unwrap_or_else(|| Failure::new(Code::Failed, format!("The VM could not start: {error}.")))
        };
        let context =
            guard.runtime().and_then(|runtime| Context::custom::<Language>(&runtime)).map_err(unstarted)?;
        guard.watch(&context);
        let loaded = context.with(|ctx| {
            let (host, mut functions) = host_object(&ctx, methods, &lent, &guard)?;
            functions.push(prepare_language(&ctx)?);
            let modules = bytecode.iter().map(|bytes| unsafe { Module::load(ctx.clone(), bytes) });
            let loaded =
                Loaded { modules: modules.collect::<rquickjs::Result<_>>()?, host, _functions: functions };
            // SAFETY: they are used only with their own context, and dropped before it.
            Ok(unsafe { std::mem::transmute::<Loaded<'_>, Loaded<'static>>(loaded) })
        });
        let loaded = loaded.map_err(unstarted)?;
        context.runtime().set_gc_threshold(guard.heap.used_bytes.get() + FIRST_GARBAGE_BYTES);
        // SAFETY: the VM is not running.
        unsafe { guard.heap.keep() };
        Ok(Self { loaded, context, lent, guard, methods: methods.iter().map(|&it| it.into()).collect() })
    }

    /// `work` gets the modules, and the object whose methods call `host`.
    pub fn with<T: 'static>(
        &self,
        host: Host,
        work: impl for<'js> FnOnce(Ctx<'js>, Vec<Module<'js>>, Object<'js>) -> T,
    ) -> T {
        struct Restores<'a>(&'a Machine);
        impl Drop for Restores<'_> {
            fn drop(&mut self) {
                self.0.lent.take();
                crate::watch::set(None);
                // SAFETY: the VM has stopped, and `work` can hand out none of its values.
                unsafe { self.0.guard.heap.restore() }
            }
        }
        let _restores = Restores(self);
        self.guard.show_deadline();
        // SAFETY: it is taken back before this returns, and the stack is this thread's.
        unsafe {
            self.lent.replace(Some(std::mem::transmute::<Host<'_>, Host<'static>>(host)));
            qjs::JS_UpdateStackTop(self.context.get_runtime_ptr());
        }
        self.context.with(|ctx| {
            // SAFETY: they are this context's.
            let Loaded { modules, host, .. } =
                unsafe { std::mem::transmute::<&Loaded<'static>, &Loaded<'_>>(&self.loaded) };
            work(ctx, modules.clone(), host.clone())
        })
    }
}

/// Runs the VM's jobs until the value, if it is a promise, has its result.
#[expect(unsafe_code, reason = "the safe call keeps a job's error")]
pub fn settled(value: Value<'_>) -> rquickjs::Result<Value<'_>> {
    let Some(promise) = value.as_promise() else { return Ok(value) };
    loop {
        if let Some(result) = promise.result() {
            return result;
        }
        let mut context = value.ctx().as_raw().as_ptr();
        // SAFETY: the value's context is alive, and is the only one of its runtime.
        match unsafe { qjs::JS_ExecutePendingJob(qjs::JS_GetRuntime(context), &raw mut context) } {
            0 => return Err(rquickjs::Error::WouldBlock),
            ..0 => return Err(rquickjs::Error::Exception),
            _ => {}
        }
    }
}

/// A machine that waits for its program's next call.
#[derive(Default)]
pub struct Idle(Mutex<Option<Machine>>);

impl Idle {
    pub fn take(&self) -> Option<Machine> {
        self.0.lock().ok()?.take()
    }

    pub fn put(&self, machine: Machine) {
        if let Ok(mut idle) = self.0.lock() {
            *idle = Some(machine);
        }
    }
}

impl std::fmt::Debug for Idle {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Idle")
    }
}

/// Returns the function that it adds.
fn prepare_language<'js>(ctx: &Ctx<'js>) -> rquickjs::Result<Function<'js>> {
    // The VM ignores what these throw, and that includes the error that ends a run.
    let error: Object = ctx.globals().get("Error")?;
    error.remove("prepareStackTrace")?;
    error.remove("stackTraceLimit")?;
    // The VM's own would give the same numbers in each run.
    let random = Function::new(ctx.clone(), fastrand::f64)?.with_name("random")?;
    ctx.globals().get::<_, Object>("Math")?.set("random", random.clone()).map(|()| random)
}

fn host_object<'js>(
    ctx: &Ctx<'js>,
    methods: &[&str],
    lent: &Lent,
    guard: &Rc<Guard>,
) -> rquickjs::Result<(Object<'js>, Vec<Function<'js>>)> {
    let (object, mut functions) = (Object::new(ctx.clone())?, Vec::new());
    for &method in methods {
        let (name, lent, guard) = (method.to_owned(), lent.clone(), guard.clone());
        let function = move |ctx: Ctx<'js>, Rest(arguments): Rest<Value<'js>>| {
            let arguments = json::text(&ctx, arguments.into_js(&ctx)?, "the list of arguments")?;
            let host = || lent.borrow_mut().as_mut().expect("a running VM has a host")(&name, &arguments);
            // A program that has been stopped does nothing more in the world.
            match guard.check().and_then(|()| guard.off_the_clock(host)) {
                Ok(answer) => ctx.json_parse(answer),
                Err(failure) => {
                    let error = Exception::from_message(ctx.clone(), &failure.message)?;
                    error.set("code", failure.code.as_str())?;
                    Err(error.throw())
                }
            }
        };
        let function = Function::new(ctx.clone(), function)?;
        object.set(method, function.clone())?;
        functions.push(function);
    }
    Ok((object, functions))
}
