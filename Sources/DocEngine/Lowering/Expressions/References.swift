import DocBase
import DocCore
import DocSource
import DocSyntax

/// Decides where the references at one place in a statement lead, when the first of them is met.
final class ReferenceSite {
    private let origin: Origin?
    /// The path as the statement writes it, for when its origin says nothing.
    private let written: [String]
    private let explicit: FieldName?
    private let span: ScriptSpan
    private let context: Context
    /// The fields that the index holds of each target.
    private var carried: Set<String>
    private let cell: SharedCell<(collection: Dataset, target: ResolvedTarget)> = SharedCell()

    init(origin: Origin?, written: [String], explicit: FieldName?, span: ScriptSpan, context: Context) {
        self.origin = origin
        self.written = written
        self.explicit = explicit
        self.span = span
        self.context = context
        carried = context.carriedFields
    }

    /// Has the index hold these fields too. False if it is too late for that.
    func carry(_ fields: [String]) -> Bool {
        if cell.content == nil { carried.formUnion(fields) }
        return carried.isSuperset(of: fields)
    }

    /// Nil until a reference has been resolved.
    var collection: Dataset? { cell.content?.collection }

    /// For a key that several targets have.
    func describeSeveralTargets(_ evidence: [Value]) -> Diagnostic? {
        cell.content.map { _, target in
            let (name, field) = (Names.quoted(target.name), Names.path(target.key.member))
            return Diagnostic(
                "several documents of \(target.name) have \(field) \(evidence[0].brief), and a reference leads only to the first",
                at: span,
                hint:
                    "for all of them, write join \(name) on \(written.isEmpty ? "FIELD" : Names.path(written)) == \(name).\(field)"
            )
        }
    }

    /// The origin of the targets. It is known once a reference has been resolved.
    var targets: Origin {
        let (cell, catalog) = (cell, context.catalog)
        let noun = "document that \(written.isEmpty ? "the reference" : Names.path(written)) refers to"
        return Origin(Provenance(collection: noun) { try cell.content.map { try catalog.reopen($0.collection) } })
    }

    /// `sample` is a reference that is not null.
    func resolve(_ sample: Value, onWorker: Bool) throws -> ResolvedTarget {
        try cell.content(onWorker: onWorker) { try open(findTarget(sample)) }.target
    }

    private func open(_ target: Target) throws -> (collection: Dataset, target: ResolvedTarget) {
        let collection = try context.catalog.open(target.address, name: target.name)
        context.noteRead(collection)
        let resolved = try ResolvedTarget(
            collection.table, named: target.name, key: target.key, carrying: carried
        ) {
            try collection.source.index(on: target.key, of: collection.table)
        }
        return (collection, resolved)
    }

    func findTarget(_ sample: Value) throws -> Target {
        let catalog = context.catalog
        if let explicit { return try catalog.target(explicit) }
        let home = try origin?.provenance.home()
        let path = origin.flatMap { $0.path.isEmpty ? nil : $0.path } ?? written
        var candidates = try catalog.targetCandidates(for: path, in: home)
        if written.last != path.last { candidates += try catalog.targetCandidates(for: written, in: nil) }
        for candidate in candidates {
            guard candidate.proof != .none else { return candidate.target }
            let target = try open(candidate.target).target
            let proves = { (reference: Value) in
                try candidate.provingKey(of: reference).flatMap { try target.match(for: $0, onWorker: false) } != nil
            }
            if try proves(sample) || origin?.containsValue(where: proves) == true {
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

/// `referrers(C.PATH)`.
final class Referrers {
    /// The inner nil where the field holds no reference.
    typealias Index = (target: Target, key: LookupKey, places: CandidateIndex)?

    /// Filled once the statement's own thread has the index in memory.
    private let shared: SharedCell<Index>
    private let isWorker: Bool
    private var index: CandidateIndex?
    private let field: FieldName
    private let source: Dataset
    /// Of the documents that are referred to.
    private let origin: Origin?
    private let context: Context
    private let doubt: Doubt?
    private let keyDoubt: Doubt?
    /// The inner nil where the field holds no reference.
    private var lookup: (target: Target, key: LookupKey)??
    private var stored: (any PlaceIndex)?
    private var storedLookups: Int = 0

    init(
        _ field: FieldName, source: Dataset, origin: Origin?, doubt: Doubt?, keyDoubt: Doubt?,
        shared: SharedCell<Index>, isWorker: Bool,
        context: Context
    ) {
        self.shared = shared
        self.isWorker = isWorker
        self.keyDoubt = keyDoubt
        self.field = field
        self.source = source
        self.origin = origin
        self.doubt = doubt
        self.context = context
    }

    func documents(referringTo row: borrowing Row) throws -> Value {
        if lookup == nil, isWorker {
            let known = try shared.content(onWorker: true) { nil }
            (lookup, index) = (.some(known.map { ($0.target, $0.key) }), known?.places)
        } else if lookup == nil {
            lookup = .some(try prepare())
            if lookup ?? nil == nil { _ = try shared.content(onWorker: false) { nil } }
        }
        guard let (target, key) = lookup ?? nil else { return .list([]) }
        guard let own = target.key.value(of: row) ?? row.value.value(at: target.member.map { Bytes($0) }) else {
            try keyDoubt?.raise(onWorker: isWorker) {
                Diagnostic(
                    "`referrers` needs the document's `\(Names.path(target.member))`, and none has it here",
                    at: field.span, hint: "keep that field in the stages before")
            }
            return .list([])
        }
        keyDoubt?.dismiss()
        var documents: [Value] = []
        storedLookups += 1
        if storedLookups > source.table.lookupsWorthAScan, stored?.fetches == false { stored = nil }
        var places = try stored?.places(having: own.asList)
        if places == nil, index == nil {
            let built = try source.table.candidateIndex(on: key)
            index = try shared.content(onWorker: false) { (target, key, built) }?.places
        }
        places = places ?? index?.places(having: own.asList)
        for place in places ?? [] {
            guard let candidate = try source.table.row(at: place) else { continue }
            let refers = key.containsValue(of: candidate) { reference in
                own.asList.contains { Equality.loose.holds($0, reference) }
            }
            if refers { documents.append(candidate.value) }
        }
        return .list(documents)
    }

    private func prepare() throws -> (target: Target, key: LookupKey)? {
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
        // A stored index has the field's values as they are, and not the keys inside those that are objects.
        let key = LookupKey(path: field.path, referenceMember: target.member)
        stored = try source.source.index(on: source.isQueried ? key : LookupKey(path: field.path), of: source.table)
            .flatMap {
                $0.holdsObjects ? nil : $0
            }
        return (target, key)
    }
}
