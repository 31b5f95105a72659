//! One logged-in session for each token, shared by all its keys and opened again after a fault.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::time::{Duration, Instant};

use cryptoki::context::{CInitializeArgs, CInitializeFlags, Pkcs11};
use cryptoki::error::{Error as ModuleError, RvError};
use cryptoki::object::{Attribute, ObjectClass, ObjectHandle};
use cryptoki::session::{Session, UserType};
use cryptoki::slot::{Slot, TokenInfo};
use cryptoki::types::AuthPin;

use crate::{Error, TokenUri, lock};

const PIN_VARIABLE: &str = "POSTROAD_PIN";
/// Takes the place of every URI's module path.
const MODULE_VARIABLE: &str = "POSTROAD_PKCS11_MODULE";
/// A station goes through tickets for years, so handles are forgotten beyond this many.
const MAX_HANDLES: usize = 1024;

/// Modules stay loaded: the host program may be using the same one, and finalising it would end its sessions too.
static MODULES: Mutex<BTreeMap<PathBuf, Pkcs11>> = Mutex::new(BTreeMap::new());
static TOKENS: Mutex<BTreeMap<String, Arc<Mutex<State>>>> = Mutex::new(BTreeMap::new());

#[derive(Default)]
struct State {
    connection: Option<Connection>,
    /// Tokens lock after a few wrong PINs, so a station that tries again every few seconds must not send it twice.
    is_pin_refused: bool,
}

pub(crate) struct Connection {
    pub session: Session,
    handles: BTreeMap<Vec<u8>, ObjectHandle>,
}

/// What is wrong, without the token's name.
pub(crate) struct Problem(pub String);

impl From<ModuleError> for Problem {
    fn from(error: ModuleError) -> Self {
        Self(match error {
            // The crate's own text is a paragraph of the standard.
            ModuleError::Pkcs11(code, function) => format!("{function:?} failed with {code:?}"),
            other => other.to_string(),
        })
    }
}

impl Connection {
    pub fn private_key(&mut self, id: &[u8]) -> Result<ObjectHandle, Problem> {
        if let Some(handle) = self.handles.get(id) {
            return Ok(*handle);
        }
        let template = [
            Attribute::Class(ObjectClass::PRIVATE_KEY),
            Attribute::Id(id.to_vec()),
        ];
        let handle = self.session.find_objects(&template)?.pop();
        let handle = handle.ok_or_else(|| {
            Problem("it does not hold this key; is it another token of the same name?".into())
        })?;
        self.remember(id, handle);
        Ok(handle)
    }

    pub fn remember(&mut self, id: &[u8], handle: ObjectHandle) {
        if self.handles.len() >= MAX_HANDLES {
            self.handles.clear();
        }
        self.handles.insert(id.to_vec(), handle);
    }

    pub fn forget(&mut self, id: &[u8]) {
        self.handles.remove(id);
    }
}

/// Runs `work` with the token to itself. It waits up to `wait` for other users of the token.
pub(crate) fn with<T>(
    uri: &TokenUri,
    wait: Duration,
    work: impl FnOnce(&mut Connection) -> Result<T, Problem>,
) -> Result<T, Error> {
    // Loading a module runs its code, and a key file names the module. The PIN is read first, so
    // that nothing is loaded unless the user has set it and thereby asked for a token.
    let pin = pin().map_err(|Problem(problem)| Error::new(uri, problem))?;
    let state = Arc::clone(lock(&TOKENS).entry(uri.to_string()).or_default());
    let mut state = lock_within(&state, wait)
        .ok_or_else(|| Error::new(uri, "it is still busy with an earlier request"))?;
    let connection = match state.connection.take() {
        Some(connection) => Ok(connection),
        None => connect(uri, pin, &mut state.is_pin_refused),
    };
    // After a fault the connection is dropped, so that a token that was unplugged is looked for anew.
    let outcome = connection.and_then(|mut connection| {
        let value = work(&mut connection)?;
        state.connection = Some(connection);
        Ok(value)
    });
    outcome.map_err(|Problem(problem)| Error::new(uri, problem))
}

/// A module that hangs keeps the lock, and must not take other threads with it.
fn lock_within(state: &Mutex<State>, wait: Duration) -> Option<MutexGuard<'_, State>> {
    let start = Instant::now();
    loop {
        match state.try_lock() {
            Ok(guard) => return Some(guard),
            Err(TryLockError::Poisoned(poisoned)) => return Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) if start.elapsed() >= wait => return None,
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_micros(200)),
        }
    }
}

/// `None` for an empty one, which is for tokens with their own keypad or without a login.
fn pin() -> Result<Option<AuthPin>, Problem> {
    // The error's own text would quote the value.
    let pin = std::env::var(PIN_VARIABLE)
        .map_err(|_| Problem(format!("its PIN is needed: set {PIN_VARIABLE}")))?;
    Ok((!pin.is_empty()).then(|| pin.into()))
}

fn connect(
    uri: &TokenUri,
    pin: Option<AuthPin>,
    is_pin_refused: &mut bool,
) -> Result<Connection, Problem> {
    let refusal = || Problem(format!("it refuses the PIN in {PIN_VARIABLE}"));
    if *is_pin_refused {
        return Err(refusal());
    }
    let module = load_module(uri)?;
    let (slot, token) = find_token(&module, uri)?;
    let session = match token.write_protected() {
        true => module.open_ro_session(slot)?,
        false => module.open_rw_session(slot)?,
    };
    if token.login_required() {
        if pin.is_none() && !token.protected_authentication_path() {
            return Err(Problem(format!("{PIN_VARIABLE} is empty")));
        }
        match session.login(UserType::User, pin.as_ref()) {
            Ok(()) | Err(ModuleError::Pkcs11(RvError::UserAlreadyLoggedIn, _)) => {}
            Err(ModuleError::Pkcs11(
                RvError::PinIncorrect | RvError::PinInvalid | RvError::PinLenRange,
                _,
            )) => {
                *is_pin_refused = true;
                return Err(refusal());
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(Connection {
        session,
        handles: BTreeMap::new(),
    })
}

/// `variable` is the value of [`MODULE_VARIABLE`]. Like any path, it need not be UTF-8.
fn module_path(uri: &TokenUri, variable: Option<OsString>) -> PathBuf {
    match variable {
        Some(path) if !path.is_empty() => path.into(),
        _ => PathBuf::from(&uri.module_path),
    }
}

fn load_module(uri: &TokenUri) -> Result<Pkcs11, Problem> {
    let path = module_path(uri, std::env::var_os(MODULE_VARIABLE));
    let mut modules = lock(&MODULES);
    if let Some(module) = modules.get(&path) {
        return Ok(module.clone());
    }
    let module = Pkcs11::new(&path).map_err(|error| {
        let cause = match error {
            ModuleError::LibraryLoading(cause) => cause.to_string(),
            _ => format!("{} is no PKCS #11 module", path.display()),
        };
        Problem(format!(
            "its module cannot be loaded ({cause}); if that has moved, set {MODULE_VARIABLE}"
        ))
    })?;
    match module.initialize(CInitializeArgs::new(CInitializeFlags::OS_LOCKING_OK)) {
        Ok(()) | Err(ModuleError::Pkcs11(RvError::CryptokiAlreadyInitialized, _)) => {}
        Err(error) => return Err(error.into()),
    }
    modules.insert(path, module.clone());
    Ok(module)
}

fn find_token(module: &Pkcs11, uri: &TokenUri) -> Result<(Slot, TokenInfo), Problem> {
    let mut present = Vec::new();
    for slot in module.get_slots_with_token()? {
        // An unreadable card in another slot is no reason to fail.
        match module.get_token_info(slot) {
            Ok(token) if token.token_initialized() => present.push((slot, token)),
            _ => {}
        }
    }
    let labels = present
        .iter()
        .map(|(_, token)| format!("{:?}", token.label()));
    let labels = labels.collect::<Vec<_>>().join(", ");
    present.retain(|(slot, token)| uri.matches(*slot, token));
    match (present.pop(), present.is_empty()) {
        (Some(only), true) => Ok(only),
        (Some(_), false) => Err(Problem(
            "several tokens match; add token= or serial= to the URI".into(),
        )),
        (None, _) if labels.is_empty() => {
            Err(Problem("it is not present, and nor is any other".into()))
        }
        (None, _) => Err(Problem(format!(
            "it is not present; the module has {labels}"
        ))),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::ffi::{OsStrExt, OsStringExt};

    use super::*;

    #[test]
    fn the_variable_replaces_the_module_path_even_if_it_is_not_utf_8() {
        let uri: TokenUri = "pkcs11:token=a?module-path=/old.so".parse().unwrap();
        let latin_1 = b"/m\xf6dule.so";
        let path = module_path(&uri, Some(OsString::from_vec(latin_1.to_vec())));
        assert_eq!(path.as_os_str().as_bytes(), latin_1);
        for unset in [None, Some(OsString::new())] {
            assert_eq!(module_path(&uri, unset), PathBuf::from("/old.so"));
        }
    }
}
