//! The file of secret keys. docs/pki.md gives its layout.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use postroad_crypto::{KemSecretKey, PublicKey, SigningKey, Zeroizing};
use postroad_files::{FileError, OutputSet, check_format};
use postroad_station::encryption::DecryptionKeys;
use postroad_wire::Certificate;
use postroad_wire::coer::{self, Problem, Reader, Writer};

use super::{OBJECT_LIMIT, Passphrase, envelope, foreign_key};
use crate::Keys;

const MAGIC: &[u8] = b"POSTROAD-KEY";
/// Of a file whose ECDSA key is in a PKCS #11 token. It holds the public key and its URI in place of that secret.
const TOKEN_MAGIC: &[u8] = b"POSTROAD-TOKEN-KEY";
const FORMAT: u8 = 1;

/// How long a token may take for a signature. A station hears nothing meanwhile, and a CAM is stale after 2 s.
const STATION_TIME_LIMIT: Duration = Duration::from_secs(1);
/// An authority's requests may queue for their token.
const AUTHORITY_TIME_LIMIT: Duration = Duration::from_secs(30);

/// What a key file holds.
#[derive(Debug, Clone, Default)]
pub struct KeyFile {
    /// Decryption needs it, and should need no second file.
    pub certificate: Option<Certificate>,
    pub signing: Option<SigningKey>,
    pub post_quantum: Option<SigningKey>,
    pub ecies: Option<KemSecretKey>,
    pub kem: Option<KemSecretKey>,
}

impl KeyFile {
    pub fn new(certificate: Option<&Certificate>, keys: &Keys) -> Self {
        let Keys {
            signing,
            post_quantum,
            ecies,
            kem,
        } = keys.clone();
        Self {
            certificate: certificate.cloned(),
            signing: Some(signing),
            post_quantum,
            ecies,
            kem,
        }
    }

    /// `path` names the file in the error, if it has none.
    pub fn decryption_keys(&self, path: &Path) -> Result<DecryptionKeys<'_>, FileError> {
        let ecies = self.ecies.as_ref();
        let kem = self.kem.as_ref();
        match &self.certificate {
            Some(certificate) if ecies.or(kem).is_some() => Ok(DecryptionKeys {
                certificate,
                ecies,
                kem,
            }),
            _ => Err(FileError::new(
                path,
                "it holds no key for decrypting; `pki ticket --encryption` issues such keys",
            )),
        }
    }

    /// Where the keys go that a migration adds to those at `path`, which are never rewritten.
    pub fn addition_to(path: &Path) -> PathBuf {
        path.with_extension("pq.key")
    }

    /// Reads `NAME.key` together with any `NAME.pq.key`.
    pub fn read_with_addition(
        path: &Path,
        passphrase: Option<&Passphrase>,
    ) -> Result<Self, FileError> {
        let mut keys = Self::read(path, passphrase)?;
        let addition = Self::addition_to(path);
        if addition.exists() {
            let added = Self::read(&addition, passphrase)?;
            keys.post_quantum = keys.post_quantum.or(added.post_quantum);
            keys.kem = keys.kem.or(added.kem);
        }
        Ok(keys)
    }

    pub fn read(path: &Path, passphrase: Option<&Passphrase>) -> Result<Self, FileError> {
        let bytes = envelope::read(path, OBJECT_LIMIT)?;
        let is_own = bytes.starts_with(MAGIC) || bytes.starts_with(TOKEN_MAGIC);
        match is_own || bytes.len() as u64 > OBJECT_LIMIT {
            true => Self::decode(path, &bytes, passphrase),
            false => foreign_key::read(path, &bytes),
        }
    }

    /// `path` only names the bytes in errors.
    pub fn decode(
        path: &Path,
        bytes: &[u8],
        passphrase: Option<&Passphrase>,
    ) -> Result<Self, FileError> {
        let fault = |message: &str| FileError::new(path, message);
        let damaged =
            |error| FileError::new(path, format_args!("the key file is damaged: {error}"));
        let is_in_token = bytes.starts_with(TOKEN_MAGIC);
        let read_body = |reader: &mut Reader<'_>| Self::read_body(reader, is_in_token);
        let Some([format, rest @ ..]) = bytes.strip_prefix(magic(is_in_token)) else {
            return Err(fault("not a Postroad key file; those end in .key"));
        };
        check_format(path, (*format).into(), FORMAT.into())?;
        if bytes.len() as u64 > OBJECT_LIMIT {
            let message = format!("larger than the limit of {OBJECT_LIMIT} bytes");
            return Err(FileError::new(path, message));
        }
        let body = envelope::open(path, rest, passphrase)?;
        coer::decode("keys", &body, read_body).map_err(damaged)
    }

    pub fn add_to(
        &self,
        files: &mut OutputSet,
        name: &str,
        passphrase: Option<&Passphrase>,
    ) -> Result<(), FileError> {
        let bytes = self.encode(&files.folder().join(name), passphrase)?;
        files.add_private(name, &*bytes)
    }

    /// `path` only names the bytes in errors.
    pub fn encode(
        &self,
        path: &Path,
        passphrase: Option<&Passphrase>,
    ) -> Result<Zeroizing<Vec<u8>>, FileError> {
        let body = self
            .encode_body()
            .map_err(|error| FileError::new(path, error))?;
        let location = self.signing.as_ref().and_then(SigningKey::location);
        location.into_iter().for_each(postroad_token::keep);
        envelope::close(path, (magic(location.is_some()), FORMAT), &body, passphrase)
    }

    /// Removes from its token the key that the file at `path` refers to, if it does. For use before the file is deleted.
    pub fn destroy_token_key(
        path: &Path,
        passphrase: Option<&Passphrase>,
    ) -> Result<(), FileError> {
        let key = Self::read(path, passphrase)?.signing;
        let destroyed = key.as_ref().map_or(Ok(()), postroad_token::destroy);
        destroyed.map_err(|error| FileError::new(path, error))
    }

    /// Fails for a file that only adds post-quantum keys to another, or whose token cannot be used now.
    pub fn into_keys(self, path: &Path) -> Result<Keys, FileError> {
        let Self {
            signing,
            post_quantum,
            ecies,
            kem,
            ..
        } = self;
        let signing =
            signing.ok_or_else(|| FileError::new(path, "it holds post-quantum keys only"))?;
        postroad_token::check(&signing).map_err(|error| FileError::new(path, error))?;
        Ok(Keys {
            signing,
            post_quantum,
            ecies,
            kem,
        })
    }

    fn encode_body(&self) -> Result<Zeroizing<Vec<u8>>, postroad_crypto::Error> {
        let signing = |key: &SigningKey| {
            key.to_secret_bytes()
                .map(|secret| (key.algorithm().name(), secret))
        };
        let stored_or_referred = |key: &SigningKey| match key.location() {
            Some(uri) => {
                let reference = coer::encode(|writer| {
                    writer.octets(key.public_key().bytes());
                    writer.text(uri);
                });
                Ok((key.algorithm().name(), reference.into()))
            }
            None => signing(key),
        };
        let kem = |key: &KemSecretKey| {
            key.to_secret_bytes()
                .map(|secret| (key.algorithm().name(), secret))
        };
        let secrets = [
            self.signing.as_ref().map(stored_or_referred).transpose()?,
            self.post_quantum.as_ref().map(signing).transpose()?,
            self.ecies.as_ref().map(kem).transpose()?,
            self.kem.as_ref().map(kem).transpose()?,
        ];
        let [signing, post_quantum, ecies, kem] = secrets.each_ref().map(Option::is_some);
        let mut writer = Writer::with_capacity(OBJECT_LIMIT as usize);
        writer.preamble([
            self.certificate.is_some(),
            signing,
            post_quantum,
            ecies,
            kem,
        ]);
        self.certificate
            .iter()
            .for_each(|certificate| certificate.write(&mut writer));
        for (algorithm, secret) in secrets.iter().flatten() {
            writer.text(algorithm);
            writer.octets(secret);
        }
        Ok(writer.into_bytes().into())
    }

    fn read_body(reader: &mut Reader<'_>, is_in_token: bool) -> coer::Result<Self> {
        let [certificate, signing, post_quantum, ecies, kem] = reader.preamble("keys")?;
        let signing_key =
            |reader: &mut Reader<'_>| read_secret(reader, SigningKey::from_secret_bytes);
        let kem_key =
            |reader: &mut Reader<'_>| read_secret(reader, KemSecretKey::from_secret_bytes);
        let certificate = reader.optional(certificate, Certificate::read)?;
        let signing = reader.optional(signing, |reader| match is_in_token {
            true => read_secret(reader, |algorithm, reference| {
                in_token(algorithm, reference, certificate.as_ref()).ok_or(())
            }),
            false => signing_key(reader),
        })?;
        Ok(Self {
            certificate,
            signing,
            post_quantum: reader.optional(post_quantum, signing_key)?,
            ecies: reader.optional(ecies, kem_key)?,
            kem: reader.optional(kem, kem_key)?,
        })
    }
}

fn magic(is_in_token: bool) -> &'static [u8] {
    if is_in_token { TOKEN_MAGIC } else { MAGIC }
}

/// `reference` is the public key and its URI.
fn in_token(
    algorithm: postroad_crypto::SignatureAlgorithm,
    reference: &[u8],
    certificate: Option<&Certificate>,
) -> Option<SigningKey> {
    let mut reader = Reader::new(reference);
    let public_key = PublicKey::new(algorithm, reader.octets("public key").ok()?).ok()?;
    let time_limit = match certificate.is_some_and(super::Migration::is_authority) {
        true => AUTHORITY_TIME_LIMIT,
        false => STATION_TIME_LIMIT,
    };
    postroad_token::open(reader.text("URI").ok()?, &public_key, time_limit).ok()
}

fn read_secret<Algorithm: FromStr, Key, Fault>(
    reader: &mut Reader<'_>,
    load: impl FnOnce(Algorithm, &[u8]) -> Result<Key, Fault>,
) -> coer::Result<Key> {
    let algorithm = reader.text("algorithm")?.parse();
    let algorithm =
        algorithm.map_err(|_| reader.error("algorithm", Problem::Unsupported("is not known")))?;
    load(algorithm, reader.octets("secret")?)
        .map_err(|_| reader.error("secret", Problem::Invalid("is not a key")))
}
