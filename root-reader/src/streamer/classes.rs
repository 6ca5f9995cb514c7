//! The file's streamer information: the members of each class, in the order in which they are stored.

use std::collections::{HashMap, HashSet};

/// Values of [`Element::code`]. Those from 1 to 19 are numbers.
pub(super) mod code {
    /// A `TObject` base that the class chose not to store.
    pub const IGNORED: i64 = -1;
    pub const BASE: i64 = 0;
    pub const SHORT: i64 = 2;
    pub const INT: i64 = 3;
    pub const CHAR_STAR: i64 = 7;
    pub const DOUBLE: i64 = 8;
    pub const UNSIGNED: i64 = 13;
    pub const BITS: i64 = 15;
    pub const LONG: i64 = 16;
    pub const BOOL: i64 = 18;
    /// Added to a code for an array of fixed size.
    pub const FIXED: i64 = 20;
    /// Added to a number's code for an array whose length is another member.
    pub const COUNTED: i64 = 40;
    pub const OBJECT: i64 = 61;
    pub const ANY: i64 = 62;
    /// A pointer that is never null, stored as the object itself.
    pub const OBJECT_IN_PLACE: i64 = 63;
    pub const OBJECT_POINTER: i64 = 64;
    pub const TSTRING: i64 = 65;
    pub const TOBJECT: i64 = 66;
    pub const TNAMED: i64 = 67;
    pub const ANY_IN_PLACE: i64 = 68;
    pub const ANY_POINTER: i64 = 69;
    pub const STL: i64 = 300;
    pub const COUNTED_OBJECTS: i64 = 501;
}

/// The version of a description that holds for all versions of its class.
pub(super) const ANY_VERSION: i64 = 0;

#[derive(Default)]
pub(crate) struct Classes {
    /// Each class's versions, in ascending order.
    versions: HashMap<String, Vec<ClassInfo>>,
    /// Partial descriptions, for the metadata whose classes the file does not describe.
    fallbacks: HashMap<String, Vec<ClassInfo>>,
    /// The classes that others derive from.
    all_bases: HashSet<String>,
}

#[derive(Default)]
pub(crate) struct ClassInfo {
    pub name: String,
    pub version: i64,
    pub checksum: u32,
    pub elements: Vec<Element>,
}

/// A base class or a data member.
#[derive(Clone, Default)]
pub(crate) struct Element {
    pub name: String,
    /// The comment in the C++ source, which gives the range of a packed float.
    pub title: String,
    pub type_name: String,
    pub code: i64,
    pub is_base: bool,
    /// The dimensions of a fixed array.
    pub shape: Vec<i64>,
    /// The member that holds the length of a counted array.
    pub counter: Option<String>,
    /// The code of a container's items, which tells an enum from a class.
    pub item_code: i64,
    /// The version and checksum of a base class.
    pub base_version: (i64, u32),
}

impl Classes {
    pub fn versions(&self, class: &str) -> &[ClassInfo] {
        self.versions.get(class).map_or(&[], Vec::as_slice)
    }

    /// The description with this checksum, or else with this version.
    pub fn find(&self, class: &str, version: i64, checksum: u32) -> Option<&ClassInfo> {
        let versions = self.versions(class);
        let by_checksum = versions.iter().filter(|info| info.checksum == checksum);
        let by_checksum = by_checksum.max_by_key(|info| info.version == version);
        by_checksum.or_else(|| versions.iter().find(|info| info.version == version))
    }

    /// The description to read metadata with.
    pub(super) fn for_metadata(&self, class: &str, version: i64) -> Option<&ClassInfo> {
        let mut known = self.versions(class).iter().chain(self.fallbacks.get(class).into_iter().flatten());
        known.find(|info| info.version == version || info.version == ANY_VERSION)
    }

    pub(super) fn add_fallback(&mut self, info: ClassInfo) {
        self.fallbacks.entry(info.name.clone()).or_default().push(info);
    }

    /// Whether `class` is `base` or derives from it.
    pub fn inherits(&self, class: &str, base: &str) -> bool {
        let mut seen = HashSet::new();
        let mut pending = vec![class];
        while let Some(class) = pending.pop() {
            if class == base {
                return true;
            }
            if seen.insert(class) {
                pending.extend(self.bases(class));
            }
        }
        false
    }

    pub fn has_subclass(&self, base: &str) -> bool {
        self.all_bases.contains(base)
    }

    fn bases(&self, class: &str) -> impl Iterator<Item = &str> {
        let elements = self.versions(class).iter().flat_map(|info| &info.elements);
        elements.filter(|element| element.is_base).map(|element| element.name.as_str())
    }

    /// Adds a description, in its place among the versions of its class.
    pub(super) fn insert(&mut self, info: ClassInfo) {
        let bases = info.elements.iter().filter(|element| element.is_base);
        self.all_bases.extend(bases.map(|base| base.name.clone()));
        let versions = self.versions.entry(info.name.clone()).or_default();
        versions.insert(versions.partition_point(|other| other.version <= info.version), info);
    }
}
