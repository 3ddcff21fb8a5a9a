import Synchronization

/// Something at one place in a statement that may make its answer wrong.
class Doubt {
    private let raised: Atomic<Bool> = Atomic(false)

    final var isRaised: Bool { raised.load(ordering: .relaxed) }

    /// A worker may be on a chunk that will not count, so it leaves the first raising to the scan's order.
    final func raise(onWorker: Bool) throws {
        guard !isRaised else { return }
        guard !onWorker else { throw NeedsOrder() }
        raised.store(true, ordering: .relaxed)
    }

    /// Whether it is only a warning in `let`, `if` and the like, which other doubts fail.
    var failsOnlyWrites: Bool { false }

    /// Nil if the doubt turns out to be groundless. Its kind is `.warning` if it never fails a statement.
    func diagnostic() throws -> Diagnostic? { nil }
}

/// A doubt that needs no looking into.
final class PlainDoubt: Doubt {
    /// Tells apart the doubts that may lie at one place.
    enum Subject {
        case general, severalTargets, mixedClasses, sameSides, foldedList, container, countedObject
    }

    private let subject: Subject
    private var first: Diagnostic?
    private let dismissed: Atomic<Bool> = Atomic(false)

    init(about subject: Subject) {
        self.subject = subject
    }

    override var failsOnlyWrites: Bool { subject == .severalTargets || subject == .mixedClasses }

    /// For a doubt that one value of the right kind, on any thread, clears for good.
    @inline(__always)
    func dismiss() {
        if !dismissed.load(ordering: .relaxed) { dismissed.store(true, ordering: .relaxed) }
    }

    func raise(onWorker: Bool, _ describe: () -> Diagnostic) throws {
        guard !isRaised else { return }
        if !onWorker { first = describe() }
        try raise(onWorker: onWorker)
    }

    override func diagnostic() -> Diagnostic? { dismissed.load(ordering: .relaxed) ? nil : first }
}

/// Raised when a document lacks a path. It stands only if no document has that path, which is looked
/// into afterwards, so that a query whose fields exist pays nothing for it.
final class FieldDoubt: Doubt {
    enum Severity {
        case fatal
        /// Fatal only where another field's name is near.
        case fatalIfMisspelt
        /// No doubt at all unless another field's name is near.
        case onlyIfMisspelt
        case warning
    }

    private static let candidateLimit: Int = 2000

    private let origin: Origin
    private let steps: [PathStep]
    private let path: SourceSpan
    private let outer: Origin?
    private let catalog: Catalog
    private let severity: Severity
    /// Set in the scan's order only.
    var wasFound: Bool = false

    /// The steps are fields, read from values of that origin. `path` is all of the path as it is written.
    init(origin: Origin, steps: [PathStep], path: SourceSpan, outer: Origin?, catalog: Catalog, severity: Severity) {
        self.path = path
        self.outer = outer
        self.catalog = catalog
        self.origin = origin
        self.steps = steps
        self.severity = severity
    }

    override func diagnostic() throws -> Diagnostic? {
        guard !wasFound else { return nil }
        var parent = origin
        for step in steps {
            guard let name = step.fieldName else { continue }
            let child = parent.appending(name)
            if let candidates = try Self.siblings(ofMissing: name, in: parent, child: child) {
                let advice = FieldAdvice(
                    name: name, parent: parent, isBare: step.span.range.lowerBound == path.range.lowerBound,
                    outer: outer, catalog: catalog)
                return try describe(step, advice: advice, in: child, candidates: candidates)
            }
            parent = child
        }
        return nil
    }

    /// Nil if some value has the field, or there are no values; else the names that the values do have.
    static func siblings(ofMissing name: String, in parent: Origin, child: Origin) throws -> [String]? {
        if child.provenance.confirmed.contains(child.path) { return nil }
        let wanted = Bytes(name)
        var names = ValueSet(.exact)
        var sawValue = false
        func search(_ origin: Origin) throws -> Bool {
            try origin.containsValue { value in
                sawValue = true
                if value.member(wanted) != nil { return true }
                if names.values.count < candidateLimit, let members = value.members {
                    for member in members.prefix(candidateLimit) { names.insert(.string(member.name)) }
                }
                return false
            }
        }
        // A stage passes the field on, so the documents before that stage count too.
        let isRouted = child.provenance !== parent.provenance
        if try (isRouted && child.containsValue { _ in true }) || search(parent) {
            child.provenance.confirmed.insert(child.path)
            return nil
        }
        return sawValue ? names.values.compactMap(\.string) : nil
    }

    private func describe(_ step: PathStep, advice: FieldAdvice, in child: Origin, candidates: [String]) throws
        -> Diagnostic?
    {
        let name = advice.name
        let near =
            name.nearest(among: candidates)
            ?? candidates.first { candidate in [".", " ", "-"].contains { candidate.hasPrefix(name + $0) } }
        if severity == .onlyIfMisspelt, near == nil { return nil }
        let isFatal = severity == .fatal || (severity != .warning && near != nil)
        var diagnostic = Diagnostic(
            "no \(child.provenance.noun) has the field \(Self.shown(child.path))", at: step.span,
            kind: isFatal ? .failure : .warning)
        if let near {
            diagnostic.hints.append("did you mean \(Self.shown([near]))?")
        } else if let hint = try advice.hint {
            diagnostic.hints.append(hint)
        } else if candidates.contains(name) {
            diagnostic.hints.append("a field looks the same, but its accents are encoded another way; Tab completes it")
        } else if !candidates.isEmpty {
            diagnostic.hints.append(
                "the fields there are \(candidates.map { Names.quoted($0).clipped(to: 40) }.listed())")
        }
        let written = path.shownText.clipped(to: 60)
        if severity == .fatal {
            diagnostic.hints.append("if it is meant to be absent, write \(written) ?? false, or has(\(written))")
        }
        return diagnostic
    }

    private static func shown(_ path: [String]) -> String {
        let text = Names.path(path)
        return text.includes("`") ? text : "`\(text)`"
    }
}
