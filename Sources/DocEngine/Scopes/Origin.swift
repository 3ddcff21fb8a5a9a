import DocCore
import DocSource

/// A set of documents that an expression may be worked out on: a collection, or the results of a stage.
final class Provenance {
    typealias Search = (_ test: (Value) throws -> Bool) throws -> Bool

    /// Such as `document of users`, for "no … has".
    let noun: String
    /// Whether any of the documents passes a test.
    let contains: Search
    /// The collection that the documents are from, if any.
    let home: () throws -> Dataset?
    /// Whether they are that collection's own documents, and not reshaped ones.
    let isStored: Bool
    /// False where their source is known to have nothing to say of its columns.
    private(set) var mayDeclareColumns: Bool
    /// For a field that a stage passes on, where it came from.
    let route: (String) -> Origin?
    /// How many stages lie behind it.
    let depth: Int
    /// The paths that some document is known to have.
    var confirmed: Set<[String]> = []

    init(
        results noun: String, of input: Origin?, contains: @escaping Search,
        route: @escaping (String) -> Origin? = { _ in nil }
    ) {
        self.noun = noun
        self.contains = contains
        self.home = input?.provenance.home ?? { nil }
        (isStored, mayDeclareColumns) = (false, false)
        self.route = route
        self.depth = (input?.provenance.depth ?? 0) + 1
    }

    init(collection noun: String, _ home: @escaping () throws -> Dataset?) {
        self.noun = noun
        self.home = home
        (isStored, mayDeclareColumns) = (true, true)
        self.route = { _ in nil }
        self.depth = 0
        contains = { test in
            var found = false
            try home()?.table.read { row in
                found = try test(row.value)
                return !found
            }
            return found
        }
    }

    convenience init(_ collection: Dataset, catalog: Catalog) {
        let (address, name) = (collection.address, collection.name)
        self.init(collection: "document of \(name)") { try catalog.open(address, name: name) }
        mayDeclareColumns = collection.source.declaresColumns
    }
}

/// Where the values of an expression come from: a path in some documents.
struct Origin {
    let provenance: Provenance
    private(set) var path: [String] = []
    /// A variable's own value, which is searched first, and the path from there.
    private var kept: (value: Value, path: [String])?

    init(_ provenance: Provenance) {
        self.provenance = provenance
    }

    func appending(_ name: String) -> Origin {
        var next =
            (path.isEmpty ? provenance.route(name) : nil)
            ?? {
                var deeper = self
                deeper.path.append(name)
                return deeper
            }()
        if let kept { next.kept = (kept.value, kept.path + [name]) }
        return next
    }

    /// The origin for a variable that holds this value.
    func keeping(_ value: Value) -> Origin {
        // A loop that reshapes a variable again and again must not hold on to every step.
        let isLong = provenance.depth > 16 || path.count > 64
        var origin = isLong ? Origin(Provenance(results: "document", of: nil, contains: { _ in false })) : self
        origin.kept = (value, [])
        return origin
    }

    /// Enough of the values for a guess.
    var firstValues: [Value] {
        get throws {
            var values: [Value] = []
            _ = try containsValue { value in
                values.append(value.kept())
                return values.count >= 200
            }
            return values
        }
    }

    /// A document that has all but the last step of the path, if any has.
    var nearestDocument: Value {
        get throws {
            var document = Value.null
            _ = try provenance.contains { candidate in
                document = candidate.kept()
                return candidate.containsLeaf(at: path.dropLast().map { Bytes($0) }[...], where: \.isObject)
            }
            return document
        }
    }

    /// Whether any value here passes the test; lists count as their elements.
    func containsValue(where test: (Value) throws -> Bool) throws -> Bool {
        if let kept, try kept.value.containsLeaf(at: kept.path.map { Bytes($0) }[...], where: test) { return true }
        let names = path.map { Bytes($0) }[...]
        return try provenance.contains { try $0.containsLeaf(at: names, where: test) }
    }
}
