import DocCore

/// What an `Encodable` has written, with what saving it needs to know and JSON does not say.
final class Draft {
    enum Form {
        case plain, uuid, date, fraction, list, object
        case set
        /// A dictionary that is written as a list, with each key before its value.
        case pairs
    }

    /// The property that it is the value of, and that one's usual field. Both are empty for an element.
    let property: String
    let field: String
    var form: Form = .plain
    /// Unless it has parts.
    var scalar: Value = .null
    var parts: [Draft] = []
    /// Whether its properties have fields in snake case.
    var convertsNames: Bool = false
    /// The properties that were left out for being nil.
    var nilProperties: [String] = []
    /// Those of the containers that it was written through.
    var keyTypes: [any CodingKey.Type] = []
    private lazy var positions: [String: Int] = Dictionary(parts.enumerated().map { ($1.property, $0) }) { $1 }

    init(property: String = "", field: String = "") {
        self.property = property
        self.field = field
    }

    var isList: Bool { form == .list || form == .set || form == .pairs }

    // These are for a draft that is finished.

    var holdsObjects: Bool { form == .object || parts.contains(where: \.holdsObjects) }

    subscript(property: String) -> Draft? { positions[property].map { parts[$0] } }

    /// The parts that lead to its `id`, which may be in an enum's payload or a superclass. Nil if it has none.
    var wayToID: [Draft]? {
        if let id = self["id"] { return [id] }
        guard form == .object, let inner = parts.count == 1 ? parts[0] : self["super"] else { return nil }
        return inner.wayToID.map { [inner] + $0 }
    }

    private(set) lazy var value: Value =
        isList
        ? .list(parts.map(\.value))
        : form == .object ? .object(Members(parts.map { (Bytes($0.field), $0.value) })) : scalar

    /// The same for two drafts of equal values, in whatever order their sets and dictionaries came.
    private(set) lazy var fingerprint: Bytes = {
        guard isList || form == .object else { return scalar.json }
        let texts = stride(from: 0, to: parts.count, by: form == .pairs ? 2 : 1).map { start in
            Value.list(
                parts[start...].prefix(form == .pairs ? 2 : 1).flatMap {
                    [Value($0.property), .string($0.fingerprint)]
                }
            ).json
        }
        let digest = Digest()
        for text in form == .list ? texts : texts.sorted(by: { $0.lexicographicallyPrecedes($1) }) { digest.add(text) }
        return Bytes((isList ? "[" : "{") + digest.text)
    }()
}

extension Draft {
    /// Whether the model's key is a `String`, or has one as a part.
    func holdsText(as key: LookupKey?) -> Bool {
        let paths = key.map { $0.parts.isEmpty ? [$0.member] : $0.parts } ?? [["id"], ["_id"]]
        let parts = paths.compactMap { path in
            path.reduce(Optional(self)) { draft, name in draft?.parts.first { $0.field == name || $0.property == name }
            }
        }
        return parts.contains { $0.form == .plain && $0.scalar.kind == .string }
            && !parts.contains { $0.form == .uuid || $0.form == .date }
    }
}
