/// The collection that some references lead to, ready for lookups.
final class ResolvedTarget {
    let target: Target
    let collection: Dataset
    let index: TargetIndex
    private let member: [Bytes]

    init(_ target: Target, context: Context) throws {
        self.target = target
        collection = try context.catalog.open(target.address, name: target.name)
        index = try collection.table.targetIndex(on: target.key, carrying: context.carriedFields)
        member = target.member.map { Bytes($0) }
    }

    /// Nil for null and for a dangling reference.
    @inline(__always)
    func entry(for reference: Value) -> Int? {
        let key = reference.referencedKey(member: member)
        return key.isNull ? nil : index.entry(for: key)
    }

    func row(of entry: Int) throws -> Row? {
        try collection.table.row(at: index.places[entry])
    }
}

/// Decides where the references at one place in a statement lead, when the first of them is met.
final class ReferenceSite {
    private let origin: Origin?
    /// The path as the statement writes it, for when its origin says nothing.
    private let written: [String]
    private let explicit: FieldName?
    private let span: SourceSpan
    private let context: Context
    private let cell: SharedCell<ResolvedTarget> = SharedCell()

    init(origin: Origin?, written: [String], explicit: FieldName?, span: SourceSpan, context: Context) {
        self.origin = origin
        self.written = written
        self.explicit = explicit
        self.span = span
        self.context = context
    }

    /// The origin of the targets. It is known once a reference has been resolved.
    var targets: Origin {
        let (cell, catalog) = (cell, context.catalog)
        let noun = "document that \(written.isEmpty ? "the reference" : Names.path(written)) refers to"
        return Origin(Provenance(collection: noun) { try cell.content.map { try catalog.reopen($0.collection) } })
    }

    /// `sample` is a reference that is not null.
    func resolve(_ sample: Value, onWorker: Bool) throws -> ResolvedTarget {
        try cell.content(onWorker: onWorker) { try ResolvedTarget(findTarget(sample), context: context) }
    }

    func findTarget(_ sample: Value) throws -> Target {
        let catalog = context.catalog
        if let explicit { return try catalog.target(explicit) }
        let home = try origin?.provenance.home()
        let path = origin.flatMap { $0.path.isEmpty ? nil : $0.path } ?? written
        var candidates = try catalog.targetCandidates(for: path, in: home)
        if written.last != path.last { candidates += try catalog.targetCandidates(for: written, in: nil) }
        for candidate in candidates {
            let proves = { [context] (reference: Value) in
                try candidate.entryProving(reference, carrying: context.carriedFields) != nil
            }
            if try candidate.proof == .none || proves(sample) || origin?.containsValue(where: proves) == true {
                return candidate.target
            }
        }
        let field = Names.path(path.isEmpty ? ["FIELD"] : path)
        let own = home.map { Names.quoted($0.name) } ?? "COLLECTION"
        var diagnostic = Diagnostic("cannot tell which collection `\(field)` refers to", at: span)
        let hasKey = try home.flatMap(catalog.key) != nil
        diagnostic.hints = [
            "declare it: relate \(own).\(field) to \(hasKey ? "TARGET, or to TARGET.FIELD" : "TARGET.FIELD")"
        ]
        if sample.isObject {
            diagnostic.hints.append("to read a field of the object itself, write `.` instead of `->`")
        }
        throw diagnostic
    }
}

/// One thread's way to a site's target.
final class ReferenceResolver {
    let site: ReferenceSite
    private let isWorker: Bool
    private(set) var known: ResolvedTarget?

    init(_ site: ReferenceSite, isWorker: Bool) {
        self.site = site
        self.isWorker = isWorker
    }

    /// Nil if the value holds no reference, in which case there may be no way to tell.
    @inline(__always)
    func target(for references: Value) throws -> ResolvedTarget? {
        if let known { return known }
        _ = try references.containsLeaf(at: []) { sample in
            if !sample.isNull { known = try site.resolve(sample, onWorker: isWorker) }
            return known != nil
        }
        return known
    }
}

/// `->`: from a reference to its target, or from a list of them to the targets that exist.
final class ArrowNode: PathNode {
    private let base: PathNode
    private let resolver: ReferenceResolver
    /// Whether the fields that the index carries are all that will be read.
    private let readsCarriedFields: Bool

    init(of base: PathNode, resolver: ReferenceResolver, readsCarriedFields: Bool) {
        self.base = base
        self.resolver = resolver
        self.readsCarriedFields = readsCarriedFields
    }

    override func find(_ row: borrowing Row) throws -> Value? {
        guard let references = try base.find(row) else { return nil }
        guard let target = try resolver.target(for: references) else { return references.isList ? .list([]) : nil }
        guard references.isList else { return try document(for: references, in: target) }
        var documents: [Value] = []
        try references.forEachLeaf { reference in
            if let document = try document(for: reference, in: target) { documents.append(document) }
        }
        return .list(documents)
    }

    @inline(__always)
    private func document(for reference: Value, in target: ResolvedTarget) throws -> Value? {
        guard let entry = target.entry(for: reference) else { return nil }
        return readsCarriedFields ? target.index.carriedFields(of: entry) : try target.row(of: entry)?.value
    }
}

/// `referrers(C.PATH)`.
final class ReferrersNode: Node {
    private let field: FieldName
    private let source: Dataset
    /// Of the documents that are referred to.
    private let origin: Origin?
    private let context: Context
    private let doubt: FieldDoubt?
    /// The inner nil where the field holds no reference.
    private var lookup: (target: Target, key: LookupKey, index: CandidateIndex)??

    init(_ field: FieldName, source: Dataset, origin: Origin?, doubt: FieldDoubt?, context: Context) {
        self.field = field
        self.source = source
        self.origin = origin
        self.doubt = doubt
        self.context = context
    }

    override func evaluate(_ row: borrowing Row) throws -> Value {
        if lookup == nil { lookup = .some(try prepare()) }
        guard let (target, key, index) = lookup ?? nil,
            let own = target.key.value(of: row) ?? row.value.value(at: target.member.map { Bytes($0) })
        else { return .list([]) }
        var documents: [Value] = []
        for place in index.candidates(for: own.asList.map(Hashing.hash)) {
            guard let candidate = try source.table.row(at: place) else { continue }
            var refers = false
            key.forEachValue(of: candidate) { reference in
                refers = refers || own.asList.contains { Equality.loose.holds($0, reference) }
            }
            if refers { documents.append(candidate.value) }
        }
        return .list(documents)
    }

    private func prepare() throws -> (target: Target, key: LookupKey, index: CandidateIndex)? {
        let references = field.path.reduce(Origin(Provenance(source, catalog: context.catalog))) { $0.appending($1) }
        var sample = Value.null
        let hasReferences = try references.containsValue { value in
            sample = value.kept()
            return !value.isNull
        }
        guard hasReferences else {
            try doubt?.raise(onWorker: false)
            return nil
        }
        let target = try ReferenceSite(
            origin: references, written: field.path, explicit: nil, span: field.span, context: context
        ).findTarget(sample)
        if let home = try origin?.provenance.home(),
            try !home.isSame(as: context.catalog.open(target.address, name: target.name))
        {
            throw Diagnostic(
                "`\(field.span.text)` refers to \(target.name), and this document is from \(home.name)", at: field.span,
                hint: "if it does refer here, declare it: relate \(field.span.text) to \(Names.quoted(home.name))")
        }
        let key = LookupKey(path: field.path, referenceMember: target.member)
        return (target, key, try source.table.candidateIndex(on: key))
    }
}
