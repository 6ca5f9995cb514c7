//! Where the descriptions of classes come from: the file's streamer information, and the format itself.

use super::classes::code::*;
use super::classes::{ANY_VERSION, ClassInfo, Classes, Element};
use super::graph::{Graph, Object};
use crate::error::{Result, damaged};

/// The classes that the file describes, and those of the format that it leaves out.
pub(crate) fn read_classes(bytes: &[u8], key_len: usize) -> Result<Classes> {
    let bootstrap = bootstrap();
    let graph = Graph::read(&bootstrap, "TList", bytes, key_len)?;
    let mut classes = Classes::default();
    for info in graph.items(graph.root()).filter(|object| object.class == "TStreamerInfo") {
        let elements = graph.member(info, "fElements").into_iter().flat_map(|list| graph.items(list));
        classes.insert(ClassInfo {
            name: info.text("fName").to_owned(),
            version: info.integer("fClassVersion")?,
            checksum: info.integer("fCheckSum")? as u32,
            elements: elements.map(element).collect::<Result<_>>()?,
        });
    }
    complete(&mut classes);
    Ok(classes)
}

/// What is known of a file without streamer information.
pub(crate) fn format_classes() -> Classes {
    let mut classes = Classes::default();
    complete(&mut classes);
    classes
}

/// Adds the classes of trees and histograms, which ROOT has compiled in and so does not miss in a file. Each stops at
/// the last member that is needed, so they serve only to read metadata.
fn complete(classes: &mut Classes) {
    let mut add = |name: &str, version: i64, members: &[&[Element]]| {
        classes.add_fallback(ClassInfo {
            name: name.to_owned(),
            version,
            checksum: 0,
            elements: members.concat(),
        });
    };
    let (named, leaf) = (all(BASE, "TNamed"), all(BASE, "TLeaf"));
    let count = all(OBJECT_POINTER, "fLeafCount");
    add(
        "TLeaf",
        2,
        &[&named, &all(INT, "fLen fLenType fOffset"), &all(BOOL, "fIsRange fIsUnsigned"), &count],
    );
    for kind in ["B", "S", "I", "L", "G", "F", "D", "O", "C", "F16", "D32", "Element"] {
        add(&format!("TLeaf{kind}"), ANY_VERSION, &[&leaf]);
    }
    add("TLeafObject", 4, &[&leaf, &all(BOOL, "fVirtual")]);

    let features = objects(ANY, "ROOT::TIOFeatures", "fIOFeatures");
    for (version, features) in [(12, &[][..]), (13, &features)] {
        let basket_lists = [
            counted(INT, "fMaxBaskets", "fBasketBytes"),
            counted(LONG, "fMaxBaskets", "fBasketEntry fBasketSeek"),
        ];
        let members: [&[Element]; _] = [
            &all(BASE, "TNamed TAttFill"),
            &all(INT, "fCompress fBasketSize fEntryOffsetLen fWriteBasket"),
            &all(LONG, "fEntryNumber"),
            features,
            &all(INT, "fOffset fMaxBaskets fSplitLevel"),
            &all(LONG, "fEntries fFirstEntry fTotBytes fZipBytes"),
            &objects(OBJECT, "TObjArray", "fBranches fLeaves fBaskets"),
            &basket_lists.concat(),
            &all(TSTRING, "fFileName"),
        ];
        add("TBranch", version, &members);
    }
    let members: [&[Element]; _] = [
        &all(BASE, "TBranch"),
        &all(TSTRING, "fClassName fParentName fClonesName"),
        &all(UNSIGNED, "fCheckSum"),
        &all(SHORT, "fClassVersion"),
        &all(INT, "fID fType"),
    ];
    add("TBranchElement", 10, &members);
    let drawn = all(BASE, "TNamed TAttLine TAttFill TAttMarker");
    for (version, features) in [(19, &[][..]), (20, &features)] {
        let members: [&[Element]; _] = [
            &drawn,
            &all(LONG, "fEntries fTotBytes fZipBytes fSavedBytes fFlushedBytes"),
            &all(DOUBLE, "fWeight"),
            &all(INT, "fTimerInterval fScanField fUpdate fDefaultEntryOffsetLen fNClusterRange"),
            &all(LONG, "fMaxEntries fMaxEntryLoop fMaxVirtualSize fAutoSave fAutoFlush fEstimate"),
            &counted(LONG, "fNClusterRange", "fClusterRangeEnd fClusterSize"),
            features,
            &objects(OBJECT, "TObjArray", "fBranches fLeaves"),
            &all(OBJECT_POINTER, "fAliases"),
            &objects(ANY, "TArrayD", "fIndexValues"),
            &objects(ANY, "TArrayI", "fIndex"),
            &all(OBJECT_POINTER, "fTreeIndex fFriends fUserInfo"),
        ];
        add("TTree", version, &members);
    }
    add("TNtuple", ANY_VERSION, &[&all(BASE, "TTree")]);
    add("TNtupleD", ANY_VERSION, &[&all(BASE, "TTree")]);
    add("TFriendElement", 2, &[&named, &all(TSTRING, "fTreeName")]);

    let members: [&[Element]; _] = [
        &all(BASE, "TNamed TAttAxis"),
        &all(INT, "fNbins"),
        &all(DOUBLE, "fXmin fXmax"),
        &objects(ANY, "TArrayD", "fXbins"),
        &all(INT, "fFirst fLast"),
        &all(SHORT, "fBits2"),
        &all(BOOL, "fTimeDisplay"),
        &all(TSTRING, "fTimeFormat"),
        &all(OBJECT_POINTER, "fLabels"),
    ];
    add("TAxis", 10, &members);
    let members: [&[Element]; _] = [
        &drawn,
        &all(INT, "fNcells"),
        &objects(OBJECT, "TAxis", "fXaxis fYaxis fZaxis"),
        &all(SHORT, "fBarOffset fBarWidth"),
        &all(DOUBLE, "fEntries fTsumw fTsumw2 fTsumwx fTsumwx2 fMaximum fMinimum fNormFactor"),
        &objects(ANY, "TArrayD", "fContour fSumw2"),
        &all(TSTRING, "fOption"),
        &all(OBJECT_IN_PLACE, "fFunctions"),
        &all(INT, "fBufferSize"),
        &counted(DOUBLE, "fBufferSize", "fBuffer"),
    ];
    add("TH1", 8, &members);
    add("TH2", 5, &[&all(BASE, "TH1")]);
    for kind in ["C", "S", "I", "F", "D"] {
        add(&format!("TH1{kind}"), 3, &[&all(BASE, &format!("TH1 TArray{kind}"))]);
        add(&format!("TH2{kind}"), 4, &[&all(BASE, &format!("TH2 TArray{kind}"))]);
    }
}

/// The classes that describe classes, which no file describes. Their versions differ only in
/// members after those listed here.
fn bootstrap() -> Classes {
    let mut classes = Classes::default();
    let mut add = |name: &str, members: &[&[Element]]| {
        classes.insert(ClassInfo { name: name.to_owned(), elements: members.concat(), ..Default::default() });
    };
    let (named, element) = (all(BASE, "TNamed"), all(BASE, "TStreamerElement"));
    let elements = all(OBJECT_POINTER, "fElements");
    add("TStreamerInfo", &[&named, &all(UNSIGNED, "fCheckSum"), &all(INT, "fClassVersion"), &elements]);
    let sizes = all(INT, "fType fSize fArrayLength fArrayDim");
    let shape = Element { name: "fMaxIndex".into(), code: FIXED + INT, shape: vec![5], ..Element::default() };
    add("TStreamerElement", &[&named, &sizes, &[shape], &all(TSTRING, "fTypeName")]);
    for kind in ["BasicType", "String", "Object", "ObjectAny", "ObjectPointer", "ObjectAnyPointer"] {
        add(&format!("TStreamer{kind}"), &[&element]);
    }
    for name in ["TStreamerBasicPointer", "TStreamerLoop"] {
        add(name, &[&element, &all(INT, "fCountVersion"), &all(TSTRING, "fCountName")]);
    }
    add("TStreamerBase", &[&element, &all(INT, "fBaseVersion")]);
    add("TStreamerSTL", &[&element, &all(INT, "fSTLtype fCtype")]);
    add("TStreamerSTLstring", &[&all(BASE, "TStreamerSTL")]);
    classes
}

/// A member of this type for each of the `names`, which spaces separate.
fn all(code: i64, names: &str) -> Vec<Element> {
    let member =
        |name: &str| Element { name: name.to_owned(), code, is_base: code == BASE, ..Element::default() };
    names.split(' ').map(member).collect()
}

fn objects(code: i64, class: &str, names: &str) -> Vec<Element> {
    all(code, names).into_iter().map(|member| Element { type_name: class.to_owned(), ..member }).collect()
}

fn counted(code: i64, counter: &str, names: &str) -> Vec<Element> {
    let members = all(COUNTED + code, names).into_iter();
    members.map(|member| Element { counter: Some(counter.to_owned()), ..member }).collect()
}

fn element(object: &Object) -> Result<Element> {
    let rank = usize::try_from(object.integer("fArrayDim")?).unwrap_or(usize::MAX);
    let shape = object.integers("fMaxIndex").get(..rank);
    let counter = object.text("fCountName");
    Ok(Element {
        name: object.text("fName").to_owned(),
        title: object.text("fTitle").to_owned(),
        type_name: object.text("fTypeName").to_owned(),
        // Containers are stored under the code for a hand-written streamer.
        code: if object.class.starts_with("TStreamerSTL") { STL } else { object.integer("fType")? },
        is_base: object.class == "TStreamerBase",
        shape: shape.ok_or_else(|| damaged!("an array has {rank} dimensions"))?.to_vec(),
        counter: (!counter.is_empty()).then(|| counter.to_owned()),
        base_version: (
            object.integer("fBaseVersion").unwrap_or(-1),
            object.integers("fMaxIndex").get(1).map_or(0, |&checksum| checksum as u32),
        ),
        item_code: object.integer("fCtype").unwrap_or(0),
    })
}
