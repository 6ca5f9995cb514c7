//! Follows a [`Layout`] through a basket's bytes, appending to columns.

use std::vec;

use roo_arrays::Array;

use super::enums::USUAL_WIDTH;
use super::frame::{Frame, Pointer, byte_count, skip_tobject, tobject_bits};
use super::layout::{Class, Count, Header, Layout, Step};
use crate::buffers::{integer, push_length};
use crate::cursor::{Cursor, to_count};
use crate::error::{Result, damaged, ensure, unsupported};

/// Set in a container's version when its objects are stored member by member.
const MEMBERWISE: u16 = 0x4000;

/// From this version on, such a container states the version of its objects.
const STATES_ITEM_VERSION: u16 = 8;

pub(crate) struct Decoder<'a> {
    pub cursor: Cursor<'a>,
    /// The lengths of the next arrays that other branches count.
    pub counts: &'a mut [vec::IntoIter<usize>],
}

/// What surrounds a value.
#[derive(Clone, Copy, Default)]
struct Scope<'s> {
    /// The fields before it in its record.
    earlier: &'s [Array],
    /// Whether its frame says that objects are stored member by member.
    memberwise: bool,
    /// The stored width of the enums in its frame.
    enum_width: Option<usize>,
}

impl Decoder<'_> {
    /// Appends `n` values to `out`, which is an array of the layout's type.
    pub fn decode(&mut self, layout: &Layout, n: usize, out: &mut Array) -> Result<()> {
        self.values(layout, n, out, Scope::default())
    }

    pub fn next_count(&mut self, counter: usize) -> Result<usize> {
        let count = self.counts.get_mut(counter).and_then(Iterator::next);
        count.ok_or_else(|| damaged!("an array's length is missing"))
    }

    fn values(&mut self, layout: &Layout, n: usize, out: &mut Array, scope: Scope) -> Result<()> {
        match (layout, out) {
            (Layout::Number(number), Array::Scalars(_, values)) => {
                number.decode(&mut self.cursor, n, values)?
            }
            (Layout::Enum(item), Array::Scalars(_, values)) => {
                item.decode(&mut self.cursor, n, scope.enum_width.unwrap_or(USUAL_WIDTH), values)?;
            }
            (Layout::Bits, Array::Scalars(_, values)) => {
                for _ in 0..n {
                    values.push(tobject_bits(&mut self.cursor)?);
                }
            }
            (Layout::Framed(inner), out) => self.framed(inner, n, out, scope)?,
            (Layout::String | Layout::LeafString | Layout::CharStar, Array::List { offsets, items }) => {
                let Array::Scalars(_, bytes) = &mut **items else { unreachable!("a string is of bytes") };
                for _ in 0..n {
                    let string = match layout {
                        Layout::CharStar => self.cursor.count().and_then(|len| self.cursor.take(len))?,
                        Layout::LeafString if n == 1 && self.cursor.rest().is_empty() => &[],
                        _ => self.cursor.string()?,
                    };
                    bytes.extend_from_slice(string);
                    offsets.push(bytes.len() as i64);
                }
            }
            (Layout::Fixed(size, item), Array::Fixed { len, items, .. }) => {
                self.values(item, n.saturating_mul(*size), items, scope)?;
                *len += n;
            }
            (Layout::Counted { count, flagged, item }, Array::List { offsets, items }) => {
                for _ in 0..n {
                    let len = match *count {
                        Count::Outside(counter) => self.next_count(counter)?,
                        Count::Field(field) => match scope.earlier.get(field) {
                            Some(Array::Scalars(scalar, counts)) => {
                                to_count(integer(counts, *scalar, offsets.len() - 1))?
                            }
                            _ => return Err(damaged!("an array's counter is not a number")),
                        },
                    };
                    let len = if *flagged && self.cursor.u8()? == 0 { 0 } else { len };
                    self.decode(item, len, items)?;
                    push_length(offsets, len);
                }
            }
            (Layout::Sequence(item), Array::List { offsets, items }) => {
                for _ in 0..n {
                    let len = self.cursor.count()?;
                    match &**item {
                        Layout::Object(class) if scope.memberwise => self.objects(class, len, true, items)?,
                        item => self.values(
                            item,
                            len,
                            items,
                            Scope { enum_width: scope.enum_width, ..Scope::default() },
                        )?,
                    }
                    push_length(offsets, len);
                }
            }
            (Layout::Object(class), out) => {
                self.objects(class, n, class.header == Header::Memberwise, out)?
            }
            (Layout::Pointer(class, target), Array::Option { index, items }) => {
                for _ in 0..n {
                    let present = self.pointer(class)?;
                    index.push(if present { items.len() as i64 } else { -1 });
                    self.decode(target, present.into(), items)?;
                }
            }
            (Layout::Null(class), Array::Option { index, .. }) => {
                for _ in 0..n {
                    if self.cursor.u32()? != 0 {
                        return Err(unsupported!("a pointer to {class} can hold objects of several classes"));
                    }
                    index.push(-1);
                }
            }
            _ => unreachable!("the array was made from the layout"),
        }
        Ok(())
    }

    fn framed(&mut self, inner: &Layout, n: usize, out: &mut Array, scope: Scope) -> Result<()> {
        if n == 0 {
            return Ok(());
        }
        let frame = Frame::open(&mut self.cursor)?;
        let memberwise = frame.version & MEMBERWISE != 0;
        if memberwise && frame.version & !MEMBERWISE >= STATES_ITEM_VERSION {
            let class = inner.class().ok_or_else(|| damaged!("plain values are stored as objects"))?;
            self.class_frame(class)?;
        }
        let enum_width = frame.end.and_then(|end| self.enum_width(inner, n, end));
        self.values(inner, n, out, Scope { memberwise, enum_width, ..scope })?;
        frame.close(&self.cursor, "a container")
    }

    /// If `layout` is of containers that hold enums, and `count` of them are stored up to `end`, the enums' width.
    fn enum_width(&self, mut layout: &Layout, mut count: usize, end: usize) -> Option<usize> {
        let mut depth = 0;
        loop {
            match layout {
                Layout::Fixed(size, item) if depth == 0 => {
                    (layout, count) = (item, count.saturating_mul(*size))
                }
                Layout::Sequence(item) => (layout, depth) = (item, depth + 1),
                Layout::Enum(item) => {
                    let bytes = self.cursor.rest().get(..end.checked_sub(self.cursor.position())?)?;
                    return item.width(bytes, count, depth);
                }
                _ => return None,
            }
        }
    }

    /// Gives whether an object follows.
    fn pointer(&mut self, class: &str) -> Result<bool> {
        byte_count(&mut self.cursor)?;
        match Pointer::read(&mut self.cursor)? {
            Pointer::Null => Ok(false),
            Pointer::Earlier { .. } => Err(unsupported!("two pointers to one {class}")),
            Pointer::NewClass { name } if name != class.as_bytes() => {
                Err(unsupported!("a pointer to {class} that holds a {}", name.escape_ascii()))
            }
            _ => Ok(true),
        }
    }

    fn objects(&mut self, class: &Class, n: usize, memberwise: bool, out: &mut Array) -> Result<()> {
        let Array::Record { len, fields } = out else { unreachable!("the array was made from the layout") };
        if !memberwise {
            self.each_whole(class, n, fields, 0)?;
        } else if n > 0 {
            self.members(class, n, true, fields, 0)?;
        }
        *len += n;
        Ok(())
    }

    /// Reads `n` objects, one after another, into the fields from `first` on. Gives the next field.
    fn each_whole(&mut self, class: &Class, n: usize, fields: &mut [Array], first: usize) -> Result<usize> {
        let mut next = first;
        for _ in 0..n {
            let frame = match class.header {
                Header::Versioned { .. } | Header::AnyVersion => Some(self.class_frame(class)?),
                Header::ClassName => {
                    self.cursor.u8()?;
                    let name = self.cursor.c_string()?;
                    ensure!(
                        name == class.name.as_bytes(),
                        "a {} stands for a {}",
                        name.escape_ascii(),
                        class.name
                    );
                    None
                }
                _ => None,
            };
            let start = self.cursor.position();
            next = self.members(class, 1, false, fields, first)?;
            match frame {
                Some(frame) => frame.close(&self.cursor, &class.name)?,
                None => ensure!(n == 1 || self.cursor.position() > start, "a {} takes no bytes", class.name),
            }
        }
        Ok(next)
    }

    /// Reads each member in turn for `n` objects, into the fields from `next` on. Gives the next field.
    fn members(
        &mut self,
        class: &Class,
        n: usize,
        memberwise: bool,
        fields: &mut [Array],
        mut next: usize,
    ) -> Result<usize> {
        for step in &class.steps {
            match step {
                Step::Field(_, layout) => {
                    let layout = match layout {
                        Layout::Framed(inner) if class.header == Header::MapEntry && !memberwise => inner,
                        layout => layout,
                    };
                    let (earlier, later) = fields.split_at_mut(next);
                    self.values(layout, n, &mut later[0], Scope { earlier, ..Scope::default() })?;
                    next += 1;
                }
                Step::Base { class, whole: false } if memberwise => {
                    next = self.members(class, n, true, fields, next)?
                }
                Step::Base { class, .. } => next = self.each_whole(class, n, fields, next)?,
                Step::TObject => (0..n).try_for_each(|_| skip_tobject(&mut self.cursor))?,
                Step::Skip(len) => drop(self.cursor.take(len.saturating_mul(n))?),
            }
        }
        Ok(next)
    }

    /// Reads an object's header, and checks that it is of the version that the layout was made from.
    fn class_frame(&mut self, class: &Class) -> Result<Frame> {
        let frame = Frame::open(&mut self.cursor)?;
        let matches = match class.header {
            Header::Versioned { version, .. } if version == i64::from(frame.version) && version != 0 => true,
            // A class without a version of its own is known by its checksum.
            Header::Versioned { version, checksum } if frame.version == 0 => {
                let stated = self.cursor.rest().starts_with(&checksum.to_be_bytes());
                self.cursor.take(if stated { 4 } else { 0 })?;
                stated || version == 0
            }
            Header::Versioned { .. } => false,
            _ => self.cursor.take(if frame.version == 0 { 4 } else { 0 }).map(|_| true)?,
        };
        ensure!(matches, "a {} is not of the version that the file describes", class.name);
        Ok(frame)
    }
}
