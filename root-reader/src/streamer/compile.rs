//! Works out a [`Layout`] from type names and streamer information.

use roo_arrays::Scalar;

use super::classes::{ClassInfo, Classes, Element, code};
use super::enums::Enum;
use super::layout::{Class, Count, Header, Layout, Step};
use super::number::Number;
use super::type_name::TypeName;
use crate::error::{Result, unsupported};
use crate::limits::{MAX_MEMBERS, deeper};

/// ROOT's classes whose hand-written streamers store what no description mentions.
const OPAQUE: [&str; 9] = [
    "TCollection",
    "TSeqCollection",
    "TList",
    "THashList",
    "TObjArray",
    "TClonesArray",
    "TMap",
    "THashTable",
    "TArray",
];

pub(crate) struct Compiler<'a> {
    classes: &'a Classes,
    members: usize,
}

impl<'a> Compiler<'a> {
    pub fn new(classes: &'a Classes) -> Self {
        Self { classes, members: 0 }
    }

    /// An entry of a branch that holds a whole object. Only a class's own streamer writes its header there.
    pub fn branch(&mut self, name: &str, info: Option<&ClassInfo>, own_streamer: bool) -> Result<Layout> {
        let mut layout = match (TypeName::parse(name), info) {
            (TypeName::Sequence(_) | TypeName::Map(..), _) => {
                // The container's own description says whether its items are enums.
                let item_code = info.and_then(|info| info.elements.first()).map_or(0, |this| this.item_code);
                return Ok(Layout::Framed(Box::new(self.value(name, item_code, 0)?)));
            }
            (TypeName::Class(name), _) => Layout::Object(self.class(name, info, &mut Vec::new(), 0)?),
            _ => self.value(name, 0, 0)?,
        };
        if let (Layout::Object(class), false) = (&mut layout, own_streamer) {
            class.header = Header::Absent;
        }
        Ok(layout)
    }

    /// An entry of an old-style object branch, which may begin with the name of the class.
    pub fn object_branch(&mut self, name: &str, named: bool) -> Result<Layout> {
        let class = self.class(name, None, &mut Vec::new(), 0)?;
        let header = if named { Header::ClassName } else { Header::Absent };
        Ok(Layout::Object(Class {
            name: name.to_owned(),
            header,
            steps: vec![Step::Base { class, whole: true }],
        }))
    }

    /// A member that has a branch of its own. A base class becomes a record of its members.
    pub fn split_member(&mut self, element: &Element, count: Option<Count>, in_list: bool) -> Result<Layout> {
        self.count(element)?;
        if !element.is_base {
            return self.member(element, count, 0);
        }
        let steps = self.base(element, &mut Vec::new(), 0)?.into_iter().collect();
        let header = if in_list { Header::Memberwise } else { Header::Absent };
        Ok(Layout::Object(Class { name: element.name.clone(), header, steps }))
    }

    /// The description of a pair, which files often leave out.
    pub fn pair_info(name: &str) -> Option<ClassInfo> {
        let TypeName::Pair(first, second) = TypeName::parse(name) else { return None };
        let elements = [("first", first), ("second", second)].map(|(name, type_name)| Element {
            name: name.to_owned(),
            type_name: type_name.trim().to_owned(),
            code: match TypeName::parse(type_name) {
                TypeName::Number(code) => code,
                TypeName::String if type_name.contains("TString") => code::TSTRING,
                TypeName::String | TypeName::Sequence(_) | TypeName::Map(..) => code::STL,
                TypeName::Pointer(_) => code::ANY_POINTER,
                _ => code::ANY,
            },
            ..Element::default()
        });
        Some(ClassInfo { name: name.to_owned(), elements: elements.into(), ..ClassInfo::default() })
    }

    /// A value as it is stored inside a container. `item_code` describes the items of a container.
    fn value(&mut self, name: &str, item_code: i64, depth: usize) -> Result<Layout> {
        let depth = deeper(depth)?;
        let number = |code| Number::from_code(code, "").map(Layout::Number);
        Ok(match TypeName::parse(name) {
            TypeName::Number(code) => number(code)?,
            TypeName::String => Layout::String,
            TypeName::NumberArray(code) => Layout::Sequence(Box::new(number(code)?)),
            TypeName::Sequence(item) => Layout::Sequence(Box::new(match TypeName::parse(item) {
                TypeName::Class(name) if self.may_be_enum(name) => {
                    let declared =
                        (1..code::FIXED).contains(&item_code).then(|| Number::from_code(item_code, ""));
                    Layout::Enum(Enum { declared: declared.transpose()?.map(Number::scalar) })
                }
                _ => self.value(item, 0, depth)?,
            })),
            TypeName::Map(key, value) => {
                let entry = self.pair(&format!("pair<{key},{value}>"), Header::MapEntry, depth)?;
                Layout::Sequence(Box::new(entry))
            }
            TypeName::Pair(..) => self.pair(name, Header::AnyVersion, depth)?,
            TypeName::Pointer(class) if class == "TObject" || self.classes.has_subclass(class) => {
                Layout::Null(class.to_owned())
            }
            TypeName::Pointer(class) => {
                Layout::Pointer(class.to_owned(), Box::new(self.value(class, 0, depth)?))
            }
            TypeName::Class(name) => Layout::Object(self.class(name, None, &mut Vec::new(), depth)?),
        })
    }

    /// No file describes an enum. If this is a class after all, its objects will not fit the sizes that are stored.
    fn may_be_enum(&self, name: &str) -> bool {
        self.classes.versions(name).is_empty()
            && !name.ends_with('>')
            && !OPAQUE.contains(&name)
            && built_in(name, 0).is_none()
    }

    fn pair(&mut self, name: &str, header: Header, depth: usize) -> Result<Layout> {
        let made_up = Self::pair_info(name);
        let info = self.classes.versions(name).last().or(made_up.as_ref());
        Ok(Layout::Object(Class { header, ..self.class(name, info, &mut Vec::new(), depth)? }))
    }

    /// The class as `info` describes it, or else in its newest version. `names` collects the fields of the record.
    fn class(
        &mut self,
        name: &str,
        info: Option<&ClassInfo>,
        names: &mut Vec<String>,
        depth: usize,
    ) -> Result<Class> {
        if OPAQUE.contains(&name) {
            return Err(unsupported!("a {name} does not declare what it holds"));
        }
        if let Some(class) = built_in(name, names.len()) {
            names.extend(class.fields().iter().map(|field| field.name.to_owned()));
            return Ok(class);
        }
        let info = info.or(self.classes.versions(name).last());
        let info = info.ok_or_else(|| unsupported!("the file does not describe class {name}"))?;
        let mut steps = Vec::new();
        for element in &info.elements {
            self.count(element)?;
            if element.is_base {
                steps.extend(self.base(element, names, depth)?);
                continue;
            }
            let counter =
                element.counter.as_ref().and_then(|counter| names.iter().rposition(|name| name == counter));
            steps.push(Step::Field(
                element.name.clone(),
                self.member(element, counter.map(Count::Field), depth)?,
            ));
            names.push(element.name.clone());
        }
        let header = Header::Versioned { version: info.version, checksum: info.checksum };
        Ok(Class { name: name.to_owned(), header, steps })
    }

    fn count(&mut self, Element { name, title, type_name, .. }: &Element) -> Result<()> {
        self.members += 1 + (name.len() + title.len() + type_name.len()) / 100;
        if self.members > MAX_MEMBERS {
            return Err(unsupported!("the tree's classes have over {MAX_MEMBERS} members"));
        }
        Ok(())
    }

    fn base(&mut self, element: &Element, names: &mut Vec<String>, depth: usize) -> Result<Option<Step>> {
        if element.code == code::IGNORED {
            return Ok(None);
        }
        Ok(Some(if let TypeName::Class(name) = TypeName::parse(&element.name) {
            let (version, checksum) = element.base_version;
            let class =
                self.class(name, self.classes.find(name, version, checksum), names, deeper(depth)?)?;
            Step::Base { class, whole: element.code == code::TNAMED }
        } else {
            names.push(element.name.clone());
            Step::Field(element.name.clone(), self.value(&element.name, 0, depth)?)
        }))
    }

    fn member(&mut self, element: &Element, count: Option<Count>, depth: usize) -> Result<Layout> {
        use code::*;
        let Element { name, type_name, shape, .. } = element;
        let target = type_name.trim_end_matches('*');
        let framed = |layout| Layout::Framed(Box::new(layout));
        let counted = |flagged, item| match count {
            Some(count) if shape.is_empty() => Ok(Layout::Counted { count, flagged, item: Box::new(item) }),
            Some(_) => Err(unsupported!("{name} is an array of counted arrays")),
            None => Err(unsupported!("the counter of {name} is not stored")),
        };
        let number = |code| Number::from_code(code, &element.title).map(Layout::Number);
        let is_array_of_objects = (OBJECT + FIXED..=ANY_POINTER + FIXED).contains(&element.code);
        match element.code - if is_array_of_objects { FIXED } else { 0 } {
            CHAR_STAR => Ok(Layout::CharStar),
            BITS => Ok(Layout::Bits),
            code @ ..COUNTED => number(code % FIXED)?.shaped(shape),
            code @ ..OBJECT => counted(true, number(code - COUNTED)?),
            TSTRING | TOBJECT | TNAMED if is_array_of_objects => {
                self.value(target, 0, depth)?.shaped(shape).map(framed)
            }
            OBJECT | ANY | OBJECT_IN_PLACE | ANY_IN_PLACE | TSTRING | TOBJECT | TNAMED => {
                self.value(target, 0, depth)?.shaped(shape)
            }
            OBJECT_POINTER | ANY_POINTER => self.value(&format!("{target}*"), 0, depth)?.shaped(shape),
            STL => self.value(target, element.item_code, depth)?.shaped(shape).map(framed),
            COUNTED_OBJECTS => {
                let item = self.value(type_name.strip_suffix('*').unwrap_or(type_name), 0, depth)?;
                counted(false, item).map(framed)
            }
            _ => Err(unsupported!("{type_name} {name} has a hand-written streamer")),
        }
    }
}

/// ROOT's small classes with hand-written streamers. Their fields are numbered from `first_field`.
fn built_in(name: &str, first_field: usize) -> Option<Class> {
    let number = |scalar| Layout::Number(Number::Plain(scalar));
    let field = |name: &str, layout| Step::Field(name.to_owned(), layout);
    let (header, steps) = match name {
        "TObject" => (Header::Absent, vec![Step::TObject]),
        "TDatime" => (Header::Absent, vec![field("fDatime", number(Scalar::U32))]),
        "TRef" => (Header::Absent, vec![Step::Skip(2), field("ref", number(Scalar::U32)), Step::Skip(6)]),
        "TRefArray" => {
            let item = Box::new(number(Scalar::U32));
            let refs = Layout::Counted { count: Count::Field(first_field + 1), flagged: false, item };
            let (name, size) = (field("fName", Layout::String), field("fSize", number(Scalar::I32)));
            (Header::AnyVersion, vec![Step::TObject, name, size, Step::Skip(6), field("refs", refs)])
        }
        _ => return None,
    };
    Some(Class { name: name.to_owned(), header, steps })
}
