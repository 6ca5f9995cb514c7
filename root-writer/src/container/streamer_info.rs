//! The descriptions of the classes that we write. With them, a ROOT whose classes have changed still reads the file.

use super::object::Object;
use Kind::{Base, Counted, Member, Number, Pointer, Text};

struct Class {
    name: &'static str,
    version: u32,
    /// ROOT's digest of the members.
    checksum: u32,
    /// Each kind, with the names of consecutive members of it.
    members: &'static [(Kind, &'static str)],
}

/// The numbers are ROOT's codes for the ways to stream a member, and sizes in memory.
#[derive(Clone, Copy)]
enum Kind {
    Base,
    Number {
        ty: &'static str,
        code: u32,
        size: u32,
    },
    Text,
    Member {
        ty: &'static str,
        code: u32,
        size: u32,
    },
    Pointer {
        ty: &'static str,
        code: u32,
    },
    /// The doubles that `TH1::fBufferSize` counts.
    Counted,
}

const SHORT: Kind = Number { ty: "short", code: 2, size: 2 };
const INT: Kind = Number { ty: "int", code: 3, size: 4 };
const FLOAT: Kind = Number { ty: "float", code: 5, size: 4 };
const DOUBLE: Kind = Number { ty: "double", code: 8, size: 8 };
const UNSIGNED_SHORT: Kind = Number { ty: "unsigned short", code: 12, size: 2 };
const DOUBLES: Kind = Member { ty: "TArrayD", code: 62, size: 24 };

/// A base class that every ROOT streams by hand, and that so has no description.
const ARRAY: Class = Class { name: "TArrayD", version: 1, checksum: 0x7139_ef34, members: &[] };

const CLASSES: [Class; 18] = [
    Class {
        name: "ROOT::RNTuple",
        version: 2,
        checksum: 0x28e6_32ec,
        members: &[
            (UNSIGNED_SHORT, "fVersionEpoch fVersionMajor fVersionMinor fVersionPatch"),
            (
                Number { ty: "unsigned long", code: 14, size: 8 },
                "fSeekHeader fNBytesHeader fLenHeader fSeekFooter fNBytesFooter fLenFooter fMaxKeySize",
            ),
        ],
    },
    Class { name: "TH1D", version: 3, checksum: 0xf9b1_569f, members: &[(Base, "TH1 TArrayD")] },
    Class { name: "TH2D", version: 4, checksum: 0x7fba_82f0, members: &[(Base, "TH2 TArrayD")] },
    Class {
        name: "TH2",
        version: 5,
        checksum: 0x0182_347f,
        members: &[(Base, "TH1"), (DOUBLE, "fScalefactor fTsumwy fTsumwy2 fTsumwxy")],
    },
    Class {
        name: "TH1",
        version: 8,
        checksum: 0x1c37_40c4,
        members: &[
            (Base, "TNamed TAttLine TAttFill TAttMarker"),
            (INT, "fNcells"),
            (Member { ty: "TAxis", code: 61, size: 216 }, "fXaxis fYaxis fZaxis"),
            (SHORT, "fBarOffset fBarWidth"),
            (DOUBLE, "fEntries fTsumw fTsumw2 fTsumwx fTsumwx2 fMaximum fMinimum fNormFactor"),
            (DOUBLES, "fContour fSumw2"),
            (Text, "fOption"),
            (Pointer { ty: "TList*", code: 63 }, "fFunctions"),
            (Number { ty: "int", code: 6, size: 4 }, "fBufferSize"),
            (Counted, "fBuffer"),
            (Number { ty: "TH1::EBinErrorOpt", code: 3, size: 4 }, "fBinStatErrOpt"),
            (Number { ty: "TH1::EStatOverflows", code: 3, size: 4 }, "fStatOverflows"),
        ],
    },
    Class {
        name: "TAxis",
        version: 10,
        checksum: 0x5a49_6e70,
        members: &[
            (Base, "TNamed TAttAxis"),
            (INT, "fNbins"),
            (DOUBLE, "fXmin fXmax"),
            (DOUBLES, "fXbins"),
            (INT, "fFirst fLast"),
            (UNSIGNED_SHORT, "fBits2"),
            (Number { ty: "bool", code: 18, size: 1 }, "fTimeDisplay"),
            (Text, "fTimeFormat"),
            (Pointer { ty: "THashList*", code: 64 }, "fLabels"),
            (Pointer { ty: "TList*", code: 64 }, "fModLabs"),
        ],
    },
    Class {
        name: "TAttAxis",
        version: 4,
        checksum: 0x5c6f_ff3e,
        members: &[
            (INT, "fNdivisions"),
            (SHORT, "fAxisColor fLabelColor fLabelFont"),
            (FLOAT, "fLabelOffset fLabelSize fTickLength fTitleOffset fTitleSize"),
            (SHORT, "fTitleColor fTitleFont"),
        ],
    },
    Class {
        name: "TAttLine",
        version: 2,
        checksum: 0x9407_4549,
        members: &[(SHORT, "fLineColor fLineStyle fLineWidth")],
    },
    Class {
        name: "TAttFill",
        version: 2,
        checksum: 0xffd9_2a92,
        members: &[(SHORT, "fFillColor fFillStyle")],
    },
    Class {
        name: "TAttMarker",
        version: 2,
        checksum: 0x291d_8bec,
        members: &[(SHORT, "fMarkerColor fMarkerStyle"), (FLOAT, "fMarkerSize")],
    },
    Class {
        name: "TNamed",
        version: 1,
        checksum: 0xdfb7_4a3c,
        members: &[(Base, "TObject"), (Text, "fName fTitle")],
    },
    Class {
        name: "TObject",
        version: 1,
        checksum: 0x901b_c02d,
        members: &[
            (Number { ty: "unsigned int", code: 13, size: 4 }, "fUniqueID"),
            (Number { ty: "unsigned int", code: 15, size: 4 }, "fBits"),
        ],
    },
    Class { name: "TString", version: 2, checksum: 0x0001_7419, members: &[] },
    Class {
        name: "TObjString",
        version: 1,
        checksum: 0x9c8e_4800,
        members: &[(Base, "TObject"), (Text, "fString")],
    },
    Class { name: "THashList", version: 0, checksum: 0xcc7e_49c1, members: &[(Base, "TList")] },
    Class { name: "TList", version: 5, checksum: 0x69c5_c3bb, members: &[(Base, "TSeqCollection")] },
    Class { name: "TSeqCollection", version: 0, checksum: 0xfc6c_3bc6, members: &[(Base, "TCollection")] },
    Class {
        name: "TCollection",
        version: 3,
        checksum: 0x57e3_cb9c,
        members: &[(Base, "TObject"), (Text, "fName"), (INT, "fSize")],
    },
];

/// A `TList` with a `TStreamerInfo` for each class.
pub(super) fn list() -> Object {
    let mut list = Object::default();
    list.list(&CLASSES, |list, class| list.pointer("TStreamerInfo", |info| describe_class(info, class)));
    list
}

fn describe_class<'a>(out: &'a mut Object, class: &Class) -> &'a mut Object {
    let members =
        class.members.iter().flat_map(|&(kind, names)| names.split(' ').map(move |name| (kind, name)));
    out.class(9, |info| {
        info.named(class.name, "").u32(class.checksum).u32(class.version).pointer("TObjArray", |array| {
            array.class(3, |array| {
                let lower_bound = 0;
                array.base_object(0).string("").u32(members.clone().count() as u32).u32(lower_bound);
                members.fold(array, |array, (kind, name)| describe_member(array, kind, name))
            })
        })
    })
}

fn describe_member<'a>(out: &'a mut Object, kind: Kind, name: &str) -> &'a mut Object {
    let base = CLASSES.iter().find(|class| class.name == name).unwrap_or(&ARRAY);
    let (class, version, ty, code, size) = match (kind, name) {
        (Base, "TObject") => ("TStreamerBase", 3, "BASE", 66, 0),
        (Base, "TNamed") => ("TStreamerBase", 3, "BASE", 67, 0),
        (Base, _) => ("TStreamerBase", 3, "BASE", 0, 0),
        (Number { ty, code, size }, _) => ("TStreamerBasicType", 2, ty, code, size),
        (Text, _) => ("TStreamerString", 2, "TString", 65, 24),
        (Member { ty, code: 61, size }, _) => ("TStreamerObject", 2, ty, 61, size),
        (Member { ty, code, size }, _) => ("TStreamerObjectAny", 2, ty, code, size),
        (Pointer { ty, code }, _) => ("TStreamerObjectPointer", 2, ty, code, 8),
        (Counted, _) => ("TStreamerBasicPointer", 2, "double*", 48, 8),
    };
    // A member that is no array has no length, no rank and no dimensions, but a base keeps its checksum there.
    let shape = [0, 0, 0, if let Base = kind { base.checksum } else { 0 }, 0, 0, 0];
    out.pointer(class, |out| {
        out.class(version, |out| {
            out.class(4, |element| {
                element.named(name, "").u32(code).u32(size);
                shape.into_iter().fold(element, Object::u32).string(ty)
            });
            match kind {
                Base => out.u32(base.version),
                Counted => out.u32(8).string("fBufferSize").string("TH1"),
                _ => out,
            }
        })
    })
}
