/// A value on its way through a pipeline. It may borrow from the scanner, and is valid only while it
/// is being pushed; a stage that holds on to it calls `kept()`.
struct Row {
    var value: Value
    /// Only while the value is a document as the scanner found it.
    var slots: Slots?
    var place: Place = Place()
    var context: RowContext?

    init(_ value: Value) {
        self.value = value
    }

    init(_ value: Value, slots: Slots? = nil, place: Place, context: RowContext? = nil) {
        self.value = value
        self.slots = slots
        self.place = place
        self.context = context
    }

    /// For expressions that have no document.
    static var none: Row { Row(.null) }

    func kept() -> Row {
        Row(value.kept(), place: place, context: context)
    }

    /// Another value that stems from the same document.
    func with(_ value: Value) -> Row {
        Row(value, place: place, context: context)
    }

    /// Such as `the document with id 7`; nil if nothing tells it from others.
    func description(key: [String]? = nil) -> String? {
        for path in key.map({ [$0] }) ?? [["id"], ["_id"]] {
            guard let key = value.value(at: path.map { Bytes($0) }), !key.isNull else { continue }
            return "the document with \(Names.path(path)) \(key.brief)"
        }
        if let name = context?.name { return "the document \(Value.string(name).brief)" }
        return place.ordinal < 0 ? nil : "the document at position \(place.ordinal)"
    }
}

/// Which document of its table a row is.
struct Place {
    /// Counts the documents of the file, deleted ones too, and then the appended ones.
    var ordinal: Int = -1
    /// Where the document is in the file; empty for an appended one.
    var extent: Extent = Extent(lead: 0, start: 0, end: 0)
}

/// What few rows carry.
final class RowContext {
    /// Where an element that is to be edited lies in its document.
    struct Part {
        let document: Bytes
        let extent: Extent
        /// The count of brackets around it, within the document.
        let depth: Int
        let isListElement: Bool
        let layout: Layout
    }

    /// The member's name, in a keyed collection.
    let name: Bytes?
    /// What `^` is after `each`.
    let holder: Value?
    let part: Part?

    init(name: Bytes? = nil, holder: Value? = nil, part: Part? = nil) {
        self.name = name
        self.holder = holder
        self.part = part
    }
}

extension Diagnostic {
    /// A member's name goes along with its row, and is no part of its value.
    static var lostName: Diagnostic {
        Diagnostic(
            "the document's key is not known here: variables, lists and references hold only its value",
            hint: "keep the key in a field first: … with id: key()")
    }
}
