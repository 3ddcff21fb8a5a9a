import Synchronization

struct Variable {
    let value: Value
    /// Where the value came from, for doubts and references.
    var origin: Origin?
    /// Of the replies that it was made from.
    var shortfalls: [Shortfall] = []
}

/// What the expressions of one statement share.
final class Context {
    private struct SiteName: Hashable {
        let script: ObjectIdentifier
        let range: Range<Int>
        let kind: ObjectIdentifier
        let subject: PlainDoubt.Subject?

        init(_ span: SourceSpan, _ type: AnyObject.Type, _ subject: PlainDoubt.Subject?) {
            self.subject = subject
            script = ObjectIdentifier(span.script)
            range = span.range
            kind = ObjectIdentifier(type)
        }
    }

    let catalog: Catalog
    private(set) var variables: [String: Variable]
    /// Whether a scan checks the rest of its file after the pipeline has stopped.
    let checksWholeFiles: Bool
    /// The fields that the statement reads directly after `->`.
    let carriedFields: Set<String>
    /// The stage by which the statement changes a collection, if it does.
    let write: Stage?
    let now: Instant = .now
    private(set) var isClosed: Bool = false
    private var sites: [SiteName: AnyObject] = [:]
    private var doubts: [Doubt] = []
    private(set) var warnings: [Diagnostic] = []
    /// Those of the variables that the statement reads, which have been warned of already.
    private var inherited: [Shortfall] = []

    init(catalog: Catalog, variables: [String: Variable], expressions: [Expression], checksWholeFiles: Bool) {
        write = expressions.lazy.compactMap(\.writingStage).first
        self.catalog = catalog
        self.variables = variables
        self.checksWholeFiles = checksWholeFiles
        carriedFields = Dependencies.fieldsAfterArrows(
            in: expressions + catalog.declarations.definitions.map(\.expression))
    }

    var monitor: Monitor { catalog.workspace.monitor }
    var options: SessionOptions { catalog.workspace.options }
    var deletes: Bool { if case .change(.delete) = write?.kind { true } else { false } }

    /// The one object of its type for a place in the statement, however often that place is compiled.
    func site<Site: AnyObject>(at span: SourceSpan, about subject: PlainDoubt.Subject? = nil, make: () -> Site) -> Site
    {
        if let known: Site = existingSite(at: span, about: subject) { return known }
        let site = make()
        sites[SiteName(span, Site.self, subject)] = site
        if let doubt = site as? Doubt { doubts.append(doubt) }
        return site
    }

    func existingSite<Site: AnyObject>(at span: SourceSpan, about subject: PlainDoubt.Subject? = nil) -> Site? {
        sites[SiteName(span, Site.self, subject)].map { unsafeDowncast($0, to: Site.self) }
    }

    func warn(_ message: String, at span: SourceSpan?, hint: String? = nil) {
        warnings.append(Diagnostic(message, at: span, hint: hint, kind: .warning))
    }

    /// Looks into what evaluation has noted. A doubt is thrown if `isFatal`, and is a warning otherwise.
    func settleDoubts(isFatal: Bool) throws {
        let noted = doubts.filter(\.isRaised)
        doubts.removeAll { $0.isRaised }
        for doubt in noted {
            guard var diagnostic = try doubt.diagnostic(),
                !warnings.contains(where: { $0.message == diagnostic.message })
            else { continue }
            if isFatal, diagnostic.kind == .failure, write != nil || !doubt.failsOnlyWrites { throw diagnostic }
            diagnostic.kind = .warning
            warnings.append(diagnostic)
        }
    }

    func inherit(_ shortfalls: [Shortfall]) {
        inherited += shortfalls.filter { new in !inherited.contains { $0.warning.message == new.warning.message } }
    }

    var allWarnings: [Diagnostic] { catalog.remote.shortfalls.map(\.warning) + warnings }

    var shortfalls: [Shortfall] { catalog.remote.shortfalls + inherited.prefix(10) }

    /// Throws if a write rests on a reply that is not all that was asked for.
    func requireWholeReplies(isRemoval: Bool) throws {
        guard
            let shortfall = shortfalls.first(where: {
                $0.consequence == .failsWrites || (isRemoval && $0.consequence == .failsRemovals)
            })
        else { return }
        throw shortfall.warning.asFailure
    }

    func forgetShortfalls() {
        (catalog.remote.shortfalls, inherited) = ([], [])
    }

    /// Lets go of everything, as a variable's origin may outlast the statement.
    func close() {
        isClosed = true
        variables = [:]
        sites = [:]
        doubts = []
    }
}

/// Thrown on a worker thread by whatever only the scan's own order may do.
struct NeedsOrder: Error {}

/// A value that is worked out once, in order, and that worker threads may then read.
final class SharedCell<Content> {
    private let isFilled: Atomic<Bool> = Atomic(false)
    private var stored: Content?

    var content: Content? { isFilled.load(ordering: .acquiring) ? stored : nil }

    func content(onWorker: Bool, fill: () throws -> Content) throws -> Content {
        if let content { return content }
        guard !onWorker else { throw NeedsOrder() }
        let content = try fill()
        stored = content
        isFilled.store(true, ordering: .releasing)
        return content
    }
}
