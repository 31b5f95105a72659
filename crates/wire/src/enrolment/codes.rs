//! The response codes, with the standard's names and what each means.

use crate::coer::{Reader, Result};
use core::fmt;

/// What the three kinds of code have in common.
pub trait ResponseCode: Copy + Eq + fmt::Display {
    const OK: Self;
    const CANNOT_PARSE: Self;
    const BAD_CONTENT_TYPE: Self;

    fn number(self) -> u8;
    fn read(reader: &mut Reader<'_>) -> Result<Self>;
}

macro_rules! codes {
    ($(#[$doc:meta])* $type:ident { $($variant:ident $name:literal $meaning:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $type {
            $(#[doc = $meaning] $variant,)*
        }

        impl $type {
            /// The name in the standard.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub const fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* }
            }
        }

        impl ResponseCode for $type {
            const OK: Self = Self::Ok;
            const CANNOT_PARSE: Self = Self::CannotParse;
            const BAD_CONTENT_TYPE: Self = Self::BadContentType;

            fn number(self) -> u8 {
                self as u8
            }

            fn read(reader: &mut Reader<'_>) -> Result<Self> {
                let number = reader.enumerated("responseCode")?;
                let known = [$(Self::$variant),*].get(usize::from(number)).copied();
                known.ok_or_else(|| reader.unknown("responseCode", number))
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{} ({})", self.name(), self.meaning())
            }
        }
    };
}

codes! {
    /// `EnrolmentResponseCode`.
    EnrolmentCode {
        Ok "ok" "granted",
        CannotParse "cantparse" "the request is malformed",
        BadContentType "badcontenttype" "this is not a signed enrolment request",
        NotTheRecipient "imnottherecipient" "the request is for another authority",
        UnknownEncryptionAlgorithm "unknownencryptionalgorithm" "the authority does not accept this encryption",
        DecryptionFailed "decryptionfailed" "the request cannot be decrypted",
        UnknownStation "unknownits" "the vehicle is not registered",
        InvalidSignature "invalidsignature" "a signature on the request is wrong or missing",
        InvalidEncryptionKey "invalidencryptionkey" "the encryption key is not valid",
        BadStationStatus "baditsstatus" "the vehicle is revoked, or its credential is no longer valid",
        IncompleteRequest "incompleterequest" "the request lacks a part",
        DeniedPermissions "deniedpermissions" "the permissions asked for are not granted",
        InvalidKeys "invalidkeys" "a key is of the wrong kind, or its possession is not proved",
        DeniedRequest "deniedrequest" "the request is a replay, its time is wrong, or the authority cannot issue",
    }
}

codes! {
    /// `AuthorizationResponseCode`.
    AuthorizationCode {
        Ok "ok" "granted",
        CannotParse "its-aa-cantparse" "the request is malformed",
        BadContentType "its-aa-badcontenttype" "this is not an authorisation request",
        NotTheRecipient "its-aa-imnottherecipient" "the request is for another authority",
        UnknownEncryptionAlgorithm "its-aa-unknownencryptionalgorithm" "the authority does not accept this encryption",
        DecryptionFailed "its-aa-decryptionfailed" "the request cannot be decrypted",
        KeysDoNotMatch "its-aa-keysdontmatch" "the keys are not those that were tagged, or their possession is not proved",
        IncompleteRequest "its-aa-incompleterequest" "the request lacks a part, or its keys do not suit this PKI",
        InvalidResponseKey "its-aa-invalidencryptionkey" "the encryption key is not valid",
        OutOfSync "its-aa-outofsyncrequest" "the request is a replay, or its time is wrong",
        UnknownEa "its-aa-unknownea" "the enrolment authority is not known",
        InvalidEa "its-aa-invalidea" "the enrolment authority is revoked or has expired",
        AaDeniedPermissions "its-aa-deniedpermissions" "the authority cannot grant these permissions, region or dates",
        CannotReachEa "aa-ea-cantreachea" "the enrolment authority does not answer",
        EaCannotParse "ea-aa-cantparse" "the enrolment authority finds the request malformed",
        EaBadContentType "ea-aa-badcontenttype" "the enrolment authority got the wrong kind of message",
        EaNotTheRecipient "ea-aa-imnottherecipient" "the request went to the wrong enrolment authority",
        EaUnknownEncryptionAlgorithm "ea-aa-unknownencryptionalgorithm" "the enrolment authority does not accept this encryption",
        EaDecryptionFailed "ea-aa-decryptionfailed" "the enrolment authority cannot decrypt its part",
        InvalidAa "invalidaa" "the authorisation authority is revoked, unknown or has expired",
        InvalidAaSignature "invalidaasignature" "the authorisation authority's signature is wrong",
        WrongEa "wrongea" "the credential's signature is for another enrolment authority",
        UnknownStation "unknownits" "the enrolment credential is unknown, revoked or has expired",
        InvalidSignature "invalidsignature" "the enrolment credential's signature is wrong or missing",
        InvalidEncryptionKey "invalidencryptionkey" "the encryption key is not valid",
        DeniedPermissions "deniedpermissions" "the vehicle may not have these permissions",
        TooManyCertificates "deniedtoomanycerts" "the vehicle has used up its quota of tickets",
    }
}

codes! {
    /// `AuthorizationValidationResponseCode`.
    ValidationCode {
        Ok "ok" "confirmed",
        CannotParse "cantparse" "the request is malformed",
        BadContentType "badcontenttype" "this is not a signed validation request",
        NotTheRecipient "imnottherecipient" "the request is for another authority",
        UnknownEncryptionAlgorithm "unknownencryptionalgorithm" "the authority does not accept this encryption",
        DecryptionFailed "decryptionfailed" "the credential's signature cannot be decrypted",
        InvalidAa "invalidaa" "the authorisation authority is revoked, unknown or has expired",
        InvalidAaSignature "invalidaasignature" "the authorisation authority's signature is wrong",
        WrongEa "wrongea" "the credential's signature is for another enrolment authority",
        UnknownStation "unknownits" "the enrolment credential is unknown, revoked or has expired",
        InvalidSignature "invalidsignature" "the enrolment credential's signature is wrong or missing",
        InvalidEncryptionKey "invalidencryptionkey" "the encryption key is not valid",
        DeniedPermissions "deniedpermissions" "the vehicle may not have these permissions",
        TooManyCertificates "deniedtoomanycerts" "the vehicle has used up its quota of tickets",
        DeniedRequest "deniedrequest" "the request is a replay, or its time is wrong",
    }
}

/// What the authorisation authority tells the vehicle about the enrolment authority's answer.
impl From<ValidationCode> for AuthorizationCode {
    fn from(code: ValidationCode) -> Self {
        match code {
            ValidationCode::Ok => Self::Ok,
            ValidationCode::CannotParse => Self::EaCannotParse,
            ValidationCode::BadContentType => Self::EaBadContentType,
            ValidationCode::NotTheRecipient => Self::EaNotTheRecipient,
            ValidationCode::UnknownEncryptionAlgorithm => Self::EaUnknownEncryptionAlgorithm,
            ValidationCode::DecryptionFailed => Self::EaDecryptionFailed,
            ValidationCode::InvalidAa => Self::InvalidAa,
            ValidationCode::InvalidAaSignature => Self::InvalidAaSignature,
            ValidationCode::WrongEa => Self::WrongEa,
            ValidationCode::UnknownStation => Self::UnknownStation,
            ValidationCode::InvalidSignature => Self::InvalidSignature,
            ValidationCode::InvalidEncryptionKey => Self::InvalidEncryptionKey,
            ValidationCode::DeniedPermissions => Self::DeniedPermissions,
            ValidationCode::TooManyCertificates => Self::TooManyCertificates,
            ValidationCode::DeniedRequest => Self::OutOfSync,
        }
    }
}
