//! ETSI TS 102 941 enrolment and authorisation.
