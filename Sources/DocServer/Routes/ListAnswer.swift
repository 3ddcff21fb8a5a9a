import DocCore
import DocEngine
import DocSource
import DocSyntax

/// Answers a request for a collection's documents: filtered, sorted and sliced.
struct ListAnswer {
    private static let usualPageSize: Int = 10
    /// How many documents look their related ones up together.
    private static let batchSize: Int = 5000

    private let request: Request
    private let dialect: ServerOptions.Dialect
    private let snapshot: ReadSnapshot
    private let embeddings: [Embedding]
    private let matching: Pipeline
    private let sorted: Pipeline

    init(_ request: Request, for resource: Resource, dialect: ServerOptions.Dialect, in snapshot: ReadSnapshot) throws {
        self.request = request
        self.dialect = dialect
        self.snapshot = snapshot
        let all = try Embedding.all(for: request, of: resource.collection, in: snapshot)
        let filters = Filters(collection: resource.collection, dialect: dialect, snapshot: snapshot)
        let tests = try filters.tests(for: request)
        let filtered = tests.isEmpty ? resource.documents : resource.documents.filtered(by: .all(tests))
        matching = request["q"].map(filtered.searched) ?? filtered
        // A database promises no order, and its pages must not overlap.
        let last = resource.collection.source is any Database ? resource.key?.expressions ?? [] : []
        let order = try Self.order(of: request, by: filters) + last.map { ($0, false) }
        guard
            all.contains(where: { embedding in
                order.contains { $0.key.documentSteps?.first?.fieldName == embedding.name.string }
            })
        else {
            (embeddings, sorted) = (all, matching.sorted(by: order))
            return
        }
        // An order by the related documents needs those of every match.
        var documents = try snapshot.value(of: matching).asList
        for embedding in all { try embedding.apply(to: &documents) }
        (embeddings, sorted) = ([], Pipeline(source: .constant(.list(documents))).sorted(by: order))
    }

    private static func order(of request: Request, by filters: Filters) throws -> [(
        key: Expression, isDescending: Bool
    )] {
        let orders = request.list("_order").map { $0.lowercased() }
        if let wrong = orders.first(where: { $0 != "asc" && $0 != "desc" }) {
            throw Refusal(400, "_order takes asc or desc, not \(Value(wrong).brief)")
        }
        return try request.list("_sort").prefix(32).enumerated().map { index, name in
            let hasMinus = name.hasPrefix("-")
            return (
                try filters.field(String(name.dropFirst(hasMinus ? 1 : 0))).expression,
                hasMinus || orders.dropFirst(index).first == "desc"
            )
        }
    }

    func reply() throws -> Reply {
        let (limit, perPage) = (
            try request["_limit"] == "-1" ? nil : request.number("_limit"),
            try request.number("_per_page", in: 1...(1 << 53))
        )
        guard let page = try request.number("_page") else {
            let (start, end) = (try request.number("_start"), try request.number("_end"))
            let isSliced = start != nil || end != nil || limit != nil
            return try list(
                from: start ?? 0, count: end.map { max(0, $0 - (start ?? 0)) } ?? limit, total: isSliced ? total() : nil
            )
        }
        let total = try total()
        let size =
            perPage ?? limit.flatMap { $0 > 0 ? $0 : nil }
            ?? (request["_limit"] == "-1" ? max(1, total) : Self.usualPageSize)
        let last = max(1, (total + size - 1) / size)
        return try dialect == .one || perPage != nil
            ? envelope(page: min(max(1, page), last), last: last, size: size, total: total)
            : linkedList(page: max(1, page), last: last, size: size, total: total)
    }

    private func total() throws -> Int { try snapshot.value(of: matching.counted).wholeNumber ?? 0 }

    private func list(from start: Int, count: Int?, total: Int?) throws -> Reply {
        let writer = ReplyWriter()
        try writer.writeList { try write(from: start, count: count, to: writer) }
        var reply = try writer.finish()
        if let total { reply.headers.append(("X-Total-Count", String(total))) }
        return reply
    }

    private func linkedList(page: Int, last: Int, size: Int, total: Int) throws -> Reply {
        var reply = try list(from: page > last ? total : (page - 1) * size, count: size, total: total)
        guard last > 1, page <= last else { return reply }
        let links = [("first", 1), ("prev", page - 1), ("next", page + 1), ("last", last)].filter {
            (1...last).contains($1)
        }
        reply.headers.append(
            ("Link", links.map { "<\(request.url(ofPage: $1))>; rel=\"\($0)\"" }.joined(separator: ", ")))
        return reply
    }

    private func envelope(page: Int, last: Int, size: Int, total: Int) throws -> Reply {
        let writer = ReplyWriter()
        try writer.writeObject {
            for (name, number) in [
                ("first", 1), ("prev", page - 1), ("next", page + 1), ("last", last), ("pages", last),
            ] {
                try writer.write((1...last).contains(number) ? .integer(number) : .null, as: name)
            }
            try writer.write(.integer(total), as: "items")
            try writer.writeList(as: "data") { try write(from: (page - 1) * size, count: size, to: writer) }
        }
        return try writer.finish()
    }

    private func write(from start: Int, count: Int?, to writer: ReplyWriter) throws {
        var batch: [Value] = []
        func flush() throws {
            for embedding in embeddings { try embedding.apply(to: &batch) }
            for document in batch { try writer.write(document) }
            batch = []
        }
        try snapshot.forEachResult(of: sorted.skipping(start).limited(to: count)) { document in
            guard !embeddings.isEmpty else { return try writer.write(document) }
            batch.append(document.kept())
            if batch.count == Self.batchSize { try flush() }
        }
        try flush()
    }
}
