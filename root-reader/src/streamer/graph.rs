//! Metadata as a graph of dynamic objects. It follows the members that describe trees, histograms and
//! classes, and steps over all others by their byte counts.

use std::collections::HashMap;

use roo_arrays::{Buffer, Scalar};

use super::classes::{Classes, Element, code};
use super::frame::{Frame, Pointer, byte_count, skip_tobject, tobject_bits};
use super::number::Number;
use super::type_name::TypeName;
use crate::buffers::{integer, real};
use crate::cursor::{Cursor, to_count};
use crate::error::{Cause, Result, damaged, ensure, unsupported};
use crate::limits::deeper;

/// The objects of one record.
pub(crate) struct Graph<'a> {
    classes: &'a Classes,
    /// What to add to a position to get its tag.
    origin: usize,
    objects: HashMap<usize, Object<'a>>,
    /// How often each tag has been pointed to.
    shares: HashMap<usize, u8>,
    /// How many more members may be read. A sound record has far fewer than bytes, as hardly any takes none.
    members_left: usize,
}

/// An object, with the members of its bases.
#[derive(Default)]
pub(crate) struct Object<'a> {
    pub class: &'a str,
    /// Tells the object from the others in its graph.
    pub tag: usize,
    /// The stored form of a `TBasket`, which no streamer information describes.
    pub bytes: &'a [u8],
    members: Vec<(&'a str, Member<'a>)>,
    /// The tags of a collection's items.
    items: Vec<usize>,
}

enum Member<'a> {
    Integers(Vec<i64>),
    Reals(Vec<f64>),
    Text(String),
    Pointer(usize),
    Object(Object<'a>),
}

/// The classes of friends, aliases, labels and the commonest user info.
const NOTES: [&str; 6] = ["TList", "THashList", "TNamed", "TObjString", "TParameter<", "TFriendElement"];

const NULL: usize = 0;
const ROOT: usize = 1;

/// Counters aside, only a leaf is shared: by its branch and its tree. Sharing without bound would let a small record
/// stand for any amount of work.
const MAX_SHARES: u8 = 3;

impl<'a> Graph<'a> {
    pub fn read(classes: &'a Classes, class: &'a str, bytes: &'a [u8], key_len: usize) -> Result<Self> {
        let mut graph = Self {
            classes,
            origin: key_len + 2,
            objects: HashMap::new(),
            shares: HashMap::new(),
            members_left: bytes.len(),
        };
        let mut root = Object { class, tag: ROOT, ..Object::default() };
        graph.fill(class, &mut Cursor::new(bytes), &mut root, 0)?;
        graph.objects.insert(ROOT, root);
        Ok(graph)
    }

    pub fn root(&self) -> &Object<'a> {
        &self.objects[&ROOT]
    }

    /// The object that a member holds or points to.
    pub fn member<'g>(&'g self, object: &'g Object<'a>, name: &str) -> Option<&'g Object<'a>> {
        match object.get(name)? {
            Member::Pointer(tag) => self.objects.get(tag),
            Member::Object(object) => Some(object),
            _ => None,
        }
    }

    /// The slots of a collection, some of which may be empty.
    pub fn slots<'g>(&'g self, list: &'g Object<'a>) -> impl Iterator<Item = Option<&'g Object<'a>>> {
        list.items.iter().map(|tag| self.objects.get(tag))
    }

    pub fn items<'g>(&'g self, list: &'g Object<'a>) -> impl Iterator<Item = &'g Object<'a>> {
        self.slots(list).flatten()
    }

    /// Reads the part of `object` that `class` declares.
    fn fill(
        &mut self,
        class: &str,
        cursor: &mut Cursor<'a>,
        object: &mut Object<'a>,
        depth: usize,
    ) -> Result<()> {
        if class == "TObject" {
            Frame::open(cursor)?;
            object.members.push(("fUniqueID", Member::Integers(vec![cursor.u32()?.into()])));
            object.members.push(("fBits", Member::Integers(vec![tobject_bits(cursor)?.into()])));
            return Ok(());
        }
        if let TypeName::NumberArray(code) = TypeName::parse(class) {
            let len = cursor.count()?;
            object.members.push(("fArray", numbers(Number::from_code(code, "")?, cursor, len)?));
            return Ok(());
        }
        let depth = deeper(depth)?;
        let frame = Frame::open(cursor)?;
        if matches!(class, "TList" | "THashList" | "TObjArray") {
            self.fill_collection(class != "TObjArray", cursor, object, depth)?;
            return frame.skip_rest(cursor);
        }
        if let "TNamed" | "TObjString" = class {
            self.fill("TObject", cursor, object, depth)?;
            for &name in if class == "TNamed" { &["fName", "fTitle"][..] } else { &["fString"] } {
                object.members.push((name, Member::Text(cursor.text()?)));
            }
            return frame.skip_rest(cursor);
        }
        let version = frame.version.into();
        match self.classes.for_metadata(class, version) {
            Some(info) => {
                for element in &info.elements {
                    ensure!(self.members_left > 0, "a {class} has members that take no bytes");
                    self.members_left -= 1;
                    if !self.fill_element(element, version, cursor, object, depth)? {
                        ensure!(frame.end.is_some(), "a {class} has no byte count");
                        break;
                    }
                }
            }
            None if class.starts_with("TAtt") && frame.end.is_some() => {}
            None => {
                return Err(unsupported!("the file does not describe version {version} of class {class}"));
            }
        }
        frame.skip_rest(cursor)
    }

    fn fill_collection(
        &mut self,
        is_list: bool,
        cursor: &mut Cursor<'a>,
        object: &mut Object<'a>,
        depth: usize,
    ) -> Result<()> {
        skip_tobject(cursor)?;
        cursor.string()?; // The name.
        let len = cursor.count()?;
        if !is_list {
            cursor.take(4)?; // The lower bound.
        }
        for _ in 0..len {
            let item = self.pointer(cursor, depth)?;
            object.items.push(self.share(item)?);
            if is_list {
                cursor.string()?; // The item's drawing option.
            }
        }
        Ok(())
    }

    /// Gives `false` at a member of unknown size, which ends the reading of its class.
    fn fill_element(
        &mut self,
        element: &'a Element,
        version: i64,
        cursor: &mut Cursor<'a>,
        object: &mut Object<'a>,
        depth: usize,
    ) -> Result<bool> {
        let member = match element.code {
            code::IGNORED => return Ok(true),
            _ if element.is_base => return self.fill(&element.name, cursor, object, depth).map(|()| true),
            code::TSTRING => Member::Text(cursor.text()?),
            code::OBJECT_POINTER | code::ANY_POINTER => {
                let target = self.pointer(cursor, depth)?;
                let is_counter = element.name.contains("Count");
                Member::Pointer(if is_counter { target } else { self.share(target)? })
            }
            code::OBJECT | code::ANY if is_followed(&element.type_name) => {
                let mut inner = Object { class: &element.type_name, ..Object::default() };
                self.fill(&element.type_name, cursor, &mut inner, depth)?;
                Member::Object(inner)
            }
            ..code::OBJECT => {
                let Ok(mut number) = Number::from_code(element.code % code::FIXED, "") else {
                    return Ok(false);
                };
                let mut len = element.shape.iter().fold(1, |len: i64, &size| len.saturating_mul(size));
                if let Some(counter) = &element.counter {
                    let flag = cursor.u8()?;
                    len = if flag == 0 { 0 } else { object.integer(counter)? };
                    // Early branches tell the width of their file positions by this flag alone.
                    if element.name == "fBasketSeek" && version < 10 {
                        number = Number::Plain(if flag == 2 { Scalar::I64 } else { Scalar::I32 });
                    }
                }
                numbers(number, cursor, to_count(len)?)?
            }
            _ => {
                let Some(end) = byte_count(cursor)? else { return Ok(false) };
                *cursor = cursor.at(end)?;
                return Ok(true);
            }
        };
        object.members.push((&element.name, member));
        Ok(true)
    }

    /// Counts a pointer to the object `tag`, which is not as a counter.
    fn share(&mut self, tag: usize) -> Result<usize> {
        let shares = self.shares.entry(tag).or_default();
        *shares += u8::from(tag != NULL);
        ensure!(*shares <= MAX_SHARES, "an object is listed over {MAX_SHARES} times");
        Ok(tag)
    }

    /// Reads a pointer, with its object if this is the first pointer to it, and gives the object's tag.
    fn pointer(&mut self, cursor: &mut Cursor<'a>, depth: usize) -> Result<usize> {
        let tag = cursor.position() + self.origin;
        let end = byte_count(cursor)?;
        let name = match Pointer::read(cursor)? {
            Pointer::Null => return Ok(NULL),
            Pointer::Earlier { tag } => return Ok(tag),
            Pointer::NewClass { name } => name,
            Pointer::KnownClass { tag } => {
                match Pointer::read(&mut cursor.at(tag.wrapping_sub(self.origin))?)? {
                    Pointer::NewClass { name } => name,
                    _ => return Err(damaged!("an object refers to a class that was never named")),
                }
            }
        };
        let class = str::from_utf8(name).map_err(|_| damaged!("a class name is not text"))?;
        let end = end.ok_or_else(|| damaged!("a {class} has no byte count"))?;
        let mut object = Object { class, tag, ..Object::default() };
        let wanted =
            ["TBranch", "TLeaf", "TStreamer", "TObjArray"].iter().any(|prefix| class.starts_with(prefix));
        if class == "TBasket" {
            object.bytes = cursor.take(end.wrapping_sub(cursor.position()))?;
        } else if wanted || self.classes.inherits(class, "TBranch") {
            self.fill(class, cursor, &mut object, depth)?;
        } else if NOTES.iter().any(|prefix| class.starts_with(prefix)) {
            match self.fill(class, cursor, &mut object, depth) {
                // The tree is sound whatever its user has hung on it.
                Err(Cause::Unsupported(_)) => {}
                filled => filled?,
            }
        }
        Frame { end: Some(end), version: 0 }.skip_rest(cursor)?;
        self.objects.insert(tag, object);
        Ok(tag)
    }
}

/// Whether a member that is an object of `class` is read.
fn is_followed(class: &str) -> bool {
    matches!(class, "TObjArray" | "TAxis") || matches!(TypeName::parse(class), TypeName::NumberArray(_))
}

fn numbers<'a>(number: Number, cursor: &mut Cursor, len: usize) -> Result<Member<'a>> {
    let mut values = Buffer::new();
    number.decode(cursor, len, &mut values)?;
    Ok(match number.scalar() {
        scalar @ (Scalar::F32 | Scalar::F64) => {
            Member::Reals((0..len).map(|at| real(&values, scalar, at)).collect())
        }
        scalar => Member::Integers((0..len).map(|at| integer(&values, scalar, at)).collect()),
    })
}

impl<'a> Object<'a> {
    pub fn integer(&self, name: &str) -> Result<i64> {
        // Early trees count their entries in floats.
        let stored = self.integers(name).first().copied().or_else(|| Some(*self.reals(name).first()? as i64));
        stored.ok_or_else(|| damaged!("a {} lacks its {name}", self.class))
    }

    /// Numbers of any type. Empty if there is no such member.
    pub fn reals(&self, name: &str) -> Vec<f64> {
        match self.get(name) {
            Some(Member::Reals(reals)) => reals.clone(),
            _ => self.integers(name).iter().map(|&integer| integer as f64).collect(),
        }
    }

    /// Empty if there is no such member.
    pub fn integers(&self, name: &str) -> &[i64] {
        if let Some(Member::Integers(integers)) = self.get(name) { integers } else { &[] }
    }

    /// Empty if there is no such member.
    pub fn text(&self, name: &str) -> &str {
        if let Some(Member::Text(text)) = self.get(name) { text } else { "" }
    }

    fn get(&self, name: &str) -> Option<&Member<'a>> {
        self.members.iter().find(|(member, _)| *member == name).map(|(_, member)| member)
    }
}
