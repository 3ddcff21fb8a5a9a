import DocBase
import DocCore

extension Plan {
    /// One line of `explain`.
    package struct Step {
        /// Of its node; nil for the start.
        package let id: Int?
        /// As the statement writes it.
        package let text: String
        package let action: String
    }

    /// `reading` words a scan, of which only the engine knows the size and the indexes.
    /// It also says whether the source will answer in the scan's place, which leaves nothing to share out.
    package func steps(reading: (Scan) throws -> (action: String, isAnswered: Bool)) rethrows -> [Step] {
        func step(_ id: Int?, _ span: ScriptSpan, _ action: String) -> Step {
            Step(
                id: id,
                text: span.shownText.split(whereSeparator: \.isWhitespace).joined(separator: " ").clipped(
                    to: id ?? 0 < -1 ? 200 : 50),
                action: action)
        }
        var steps: [Step]
        var shared = sharedParts
        switch start {
        case .scan(let scan):
            let (action, isAnswered) = try reading(scan)
            steps = [step(nil, pipeline.source.span, action)]
            if isAnswered { shared.removeFirst() }
        case .listing: steps = [step(nil, pipeline.source.span, "lists what docshell knows of the store")]
        case .values: steps = [step(nil, pipeline.source.span, "works the value out")]
        case .matches(let matches):
            let base = if case .collection(let collection) = matches.base { collection.label } else { "the value" }
            steps = [step(nil, pipeline.source.span, "goes through \(base), and gives each match as it is found")]
        case .hashed(let join):
            let index = join.test.bounds.isEmpty ? "a hash index" : "an ordered index"
            let action = "the rows so far go once into \(index), which answers for each outer document"
            steps =
                try join.rows.steps(reading: reading) + [
                    step(-1, join.keys[0].inner.span, action + Self.wording(of: join.held))
                ]
        }
        return steps
            + nodes.enumerated().map { position, node in
                step(
                    node.id, node.stage.span,
                    Self.action(of: node)
                        + (shared.contains { $0.positions.contains(position) } ? ", on every core" : ""))
            }
    }

    private static func action(of node: Node) -> String {
        let usual = node.stage.traits.action
        switch node.operation {
        case .prefilter: return "drops the documents that cannot be among the results"
        case .join(let join):
            if let swap = join.swap {
                return "holds the documents so far, which are the smaller side, and finds those for each match"
                    + wording(of: swap.held)
            }
            return usual + wording(of: join.held)
                + (join.move == nil ? "" : "; runs in a cheaper order than is written")
        case .relate(let held): return usual + wording(of: held)
        case .window(let window): return usual + wording(of: window.held)
        case .sort(let sort):
            if let last = sort.bounds.last { return "sorts, holding only the documents that `\(last.name)` can reach" }
            let action =
                sort.groupBound == nil ? usual : "sorts the documents that may be among the first of their groups"
            return action + wording(of: sort.held)
        case .aggregate(let group):
            if group.totals?.isEmpty == false { return "groups, totalling `items` without keeping them" }
            switch group.held {
            case .everything: return usual
            case .nothing: return "groups without keeping `items`"
            case .fields(let fields):
                return "groups, keeping only \(fields.isEmpty ? "the count" : fields.listed()) of `items`"
            }
        case .filter, .diff, .asWritten: return usual
        }
    }

    private static func wording(of held: Held) -> String {
        guard case .fields(let fields) = held, !fields.isEmpty else { return "" }
        return ", holding only \(fields.map(Names.quoted).listed())"
    }
}
