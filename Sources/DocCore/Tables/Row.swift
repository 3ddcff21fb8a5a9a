import DocBase

/// A value on its way through a pipeline. It may borrow from the scanner, and is valid only while it
/// is being pushed; a stage that holds on to it calls `kept()`.
package struct Row {
    package var value: Value
    /// Only while the value is a document as the scanner found it.
    package var slots: Slots?
    package var place: Place = Place()
    package var context: RowContext?

    package init(_ value: Value) {
        self.value = value
    }

    package init(_ value: Value, slots: Slots? = nil, place: Place, context: RowContext? = nil) {
        self.value = value
        self.slots = slots
        self.place = place
        self.context = context
    }

    /// For expressions that have no document.
    package static var none: Row { Row(.null) }

    package func kept() -> Row {
        Row(value.kept(), place: place, context: context)
    }

    /// Another value that stems from the same document.
    package func with(_ value: Value) -> Row {
        Row(value, place: place, context: context)
    }

    /// Such as `the document with id 7`; nil if nothing tells it from others.
    package func description(key: [String]? = nil) -> String? {
        name(key: key) ?? (place.ordinal < 0 ? nil : "the document at position \(place.ordinal)")
    }

    /// The same by its key alone.
    package func name(key: [String]?) -> String? {
        for path in key.map({ [$0] }) ?? [["id"], ["_id"]] {
            guard let key = value.value(at: path.map { Bytes($0) }), !key.isNull else { continue }
            return "the document with \(Names.path(path)) \(key.brief)"
        }
        return (context?.memberName ?? context?.name).map { "the document \(Value.string($0).brief)" }
    }
}

/// Which document of its table a row is.
package struct Place: BitwiseCopyable {
    /// Counts the documents of the file, deleted ones too, and then the appended ones.
    package var ordinal: Int
    /// Where the document is in its table's content; empty if it has no place there.
    package var extent: Extent

    package init(ordinal: Int = -1, extent: Extent = Extent(lead: 0, start: 0, end: 0)) {
        self.ordinal = ordinal
        self.extent = extent
    }
}

/// What few rows carry.
package final class RowContext {
    /// The member's name, in a keyed collection.
    package let name: Bytes?
    /// What `^` is after `each`.
    package let holder: Value?
    /// Where the value lies in its document, if it is not all of that.
    package let part: Part?
    /// Its name, if `*` has taken it from an object.
    package let memberName: Bytes?

    /// The name that it has in a keyed collection or a map.
    package var ownName: Bytes? { part == nil ? name : memberName }

    package init(name: Bytes? = nil, holder: Value? = nil, part: Part? = nil, memberName: Bytes? = nil) {
        self.memberName = memberName
        self.name = name
        self.holder = holder
        self.part = part
    }
}

extension Diagnostic {
    /// A member's name goes along with its row, and is no part of its value.
    package static var lostName: Diagnostic {
        Diagnostic(
            "the document's key is not known here: variables, lists and references hold only its value",
            hint: "keep the key in a field first: … with id: key()")
    }
}
