/// `follow`: the targets of references, each once, breadth first.
package final class FollowOperator: Pipe, Mergeable {
    private final class Partial {
        var places: [Place] = []
    }

    /// Set on a worker that only finds the targets of one step.
    private var found: Partial?
    private let references: Node
    private let resolver: ReferenceResolver
    /// Nil for one step, which may lead back to a starting document.
    private let depth: (() throws -> Int)?
    /// Whether the starting documents are from the collection of the targets.
    private let startsInTarget: () throws -> Bool
    /// That collection's table, once any thread has resolved a reference.
    private let findTable: () -> (any Table)?
    private let monitor: Monitor
    private var steps: Int = 1
    private var starts: [Row] = []
    /// The ordinals of the documents reached so far.
    private var reached: Set<Int> = []

    package init(
        _ references: Node, resolver: ReferenceResolver, depth: (() throws -> Int)?,
        startsInTarget: @escaping () throws -> Bool, table: @escaping () -> (any Table)?, monitor: Monitor,
        next: Operator
    ) {
        self.references = references
        self.resolver = resolver
        self.depth = depth
        self.startsInTarget = startsInTarget
        findTable = table
        self.monitor = monitor
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) throws {
        steps = try depth?() ?? 1
        starts = []
        reached = []
        try super.start(form)
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        let value = try references.evaluate(row)
        if let found {
            try value.forEachLeaf { if let place = try resolver.place(for: $0) { found.places.append(place) } }
            return true
        }
        guard depth != nil else { return try step(from: value) { _ in } }
        try resolver.resolve(value)
        starts.append(row.kept())
        return true
    }

    package func beginPartials() {
        found = Partial()
    }

    package func takePartial() -> AnyObject {
        defer { found = Partial() }
        return found ?? Partial()
    }

    package func absorb(_ partial: AnyObject, firstOrdinal: Int) throws -> Bool {
        for place in (partial as? Partial)?.places ?? [] where reached.insert(place.ordinal).inserted {
            if let row = try findTable()?.row(at: place), try !next.pushNamingErrors(row) { return false }
        }
        return true
    }

    /// Pushes the targets that are new. False once no more are wanted.
    private func step(from references: Value, onReaching: (Row) throws -> Void) throws -> Bool {
        guard let target = try resolver.resolve(references) else { return true }
        return try !references.containsLeaf(at: []) { reference in
            guard let place = try resolver.place(for: reference), reached.insert(place.ordinal).inserted,
                let row = try target.table.row(at: place)
            else { return false }
            try onReaching(row)
            return try !next.pushNamingErrors(row)
        }
    }

    package override func finish() throws {
        if let target = resolver.known, !starts.isEmpty { try walk(target) }
        try next.finish()
    }

    private func walk(_ target: ResolvedTarget) throws {
        if try startsInTarget() {
            for start in starts {
                let key = target.key.value(of: start) ?? start.value
                try key.forEachLeaf { if let place = try resolver.place(for: $0) { reached.insert(place.ordinal) } }
            }
        }
        var frontier = try starts.map { try references.evaluate($0) }
        var remaining = steps
        while remaining > 0, !frontier.isEmpty {
            remaining -= 1
            var following: [Value] = []
            try resolver.prefetch(.list(frontier))
            for value in frontier {
                try monitor.check()
                let goesOn = try step(from: value) { row in
                    if remaining > 0 { following.append(try references.evaluate(row).copied()) }
                }
                guard goesOn else { return }
            }
            frontier = following
        }
    }
}

extension Value {
    /// Without the rest of the document that it is a part of.
    fileprivate func copied() -> Value {
        rawContainer.map { Value(token: $0.copied()) } ?? kept()
    }
}
