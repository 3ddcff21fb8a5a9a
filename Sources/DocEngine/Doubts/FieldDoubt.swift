import DocBase
import DocCore
import DocSyntax
import Synchronization

/// Raised when a document lacks a path. It stands only if no document has that path, which is looked
/// into afterwards, so that a query whose fields exist pays nothing for it.
struct FieldDoubt {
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
    private let path: ScriptSpan
    private let outer: Origin?
    private let catalog: Catalog
    private let severity: Severity
    /// If set, the doubt stands only where it is near a name that is not among these.
    var forgivenBeside: Set<String>?

    /// The steps are fields, read from values of that origin. `path` is all of the path as it is written.
    init(origin: Origin, steps: [PathStep], path: ScriptSpan, outer: Origin?, catalog: Catalog, severity: Severity) {
        self.path = path
        self.outer = outer
        self.catalog = catalog
        self.origin = origin
        self.steps = steps
        self.severity = severity
    }

    func inquire() throws -> Diagnostic? {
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
        let home = child.provenance.isStored ? try child.provenance.home() : nil
        // While a file with columns is read as it is stored, its first row has all the fields that any has.
        let isUniform =
            child.provenance === parent.provenance && parent.path.isEmpty
            && home.map { $0.table.lookups.hasColumns && !$0.table.hasExtentsAtHand } == true
        if let home, !isUniform, try home.source.anyDocument(of: home.table, hasField: child.path) {
            child.provenance.confirmed.insert(child.path)
            return nil
        }
        let wanted = Bytes(name)
        var names = ValueSet(.exact)
        var sawValue = false
        // A database has said that none has it, and a few of its documents are enough for the hint.
        var remaining = isUniform ? 1 : home?.isQueried == true ? 1000 : Int.max
        func search(_ origin: Origin) throws -> Bool {
            try origin.containsValue { value in
                sawValue = true
                if value.member(wanted) != nil { return true }
                if names.values.count < candidateLimit, let members = value.members {
                    for member in members.prefix(candidateLimit) { names.insert(.string(member.name)) }
                }
                remaining -= 1
                return remaining == 0
            } && remaining > 0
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
        if let forgivenBeside, near.map(forgivenBeside.contains) != false { return nil }
        if try catalog.hints.declares?(child.path, child.nearestDocument) == true { return nil }
        let isFatal = severity == .fatal || (severity != .warning && near != nil)
        var diagnostic = Diagnostic(
            "no \(child.provenance.noun) has the field \(Self.shown(child.path))", at: step.span,
            kind: isFatal ? .failure : .warning)
        if let near {
            diagnostic.hints.append("did you mean \(Self.shown([near]))?")
        } else if let call = candidates.first(where: { $0.hasSuffix("(\(name))") }) {
            diagnostic.hints.append("for the result of \(call), put that in backticks, or name it where it is made")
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
