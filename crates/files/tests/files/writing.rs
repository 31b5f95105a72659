use std::fs;
use std::io::Write;
use std::path::Path;

use postroad_files::*;

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn an_abandoned_or_refused_write_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a");
    write_atomic(&path, "old").unwrap();
    AtomicFile::create(&path)
        .unwrap()
        .write_all(b"half")
        .unwrap();
    assert!(
        AtomicFile::public(&path, Existing::Refuse)
            .unwrap_err()
            .message
            .contains("exists already")
    );
    assert!(AtomicFile::private(&path, Existing::Refuse).is_err());
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(names(folder.path()), ["a"]);
}

#[test]
#[cfg(unix)]
fn replacing_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (key, link) = (folder.path().join("key"), folder.path().join("link"));
    AtomicFile::private(&key, Existing::Refuse)
        .unwrap()
        .commit()
        .unwrap();
    symlink(&key, &link).unwrap();
    write_atomic(&link, "new").unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read(&key).unwrap(), b"new");
    assert_eq!(
        fs::metadata(&key).unwrap().permissions().mode() & 0o777,
        0o600
    );
}

#[test]
fn a_set_replaces_its_own_files_and_no_others() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("notes"), "mine").unwrap();
    fs::write(folder.path().join("report"), "old").unwrap();
    let mut set = OutputSet::replacing(folder.path()).unwrap();
    set.add("report", "new").unwrap();
    set.add("trust/root", "root").unwrap();
    assert!(set.add("report", "twice").is_err());
    assert_eq!(fs::read(folder.path().join("report")).unwrap(), b"old");
    set.commit().unwrap();
    assert_eq!(names(folder.path()), ["notes", "report", "trust"]);
    assert_eq!(fs::read(folder.path().join("report")).unwrap(), b"new");
}

#[test]
fn an_abandoned_set_leaves_not_even_its_folders() {
    let folder = tempfile::tempdir().unwrap();
    OutputSet::creating(folder.path().join("a/b"))
        .unwrap()
        .add("c/d", "x")
        .unwrap();
    assert!(names(folder.path()).is_empty());
}

#[test]
fn a_set_that_fails_half_way_is_taken_back() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a"), "old").unwrap();
    let mut set = OutputSet::replacing(folder.path()).unwrap();
    for name in ["a", "b", "c"] {
        set.add(name, "new").unwrap();
    }
    fs::create_dir(folder.path().join("c")).unwrap();
    assert!(set.commit().unwrap_err().path.ends_with("c"));
    assert_eq!(names(folder.path()), ["a", "c"]);
    assert_eq!(fs::read(folder.path().join("a")).unwrap(), b"old");
}
