import DocBase
import DocCore
import DocSource

/// How a reply shows that it is not the whole answer.
extension Envelope {
    /// For a reply that was read without `paged`. `isReadWhole`: as one value, and not for its list.
    func shortfalls(asOnlyPageOf request: Request, isReadWhole: Bool) throws -> [Shortfall] {
        let consequence: Shortfall.Consequence = request.namesItsPage ? .none : .failsRemovals
        let errors = isReadWhole ? [] : try errors(of: request)
        guard let marker = try marker() else {
            guard let documents else { return [] }
            return try errors
                + Self.shortfalls(
                    count: documents.count(), total: total(looksBesideList: !isReadWhole), isPartial: page.isPartial,
                    of: request, consequence)
        }
        var hint =
            if case .unknown = marker.step { Self.cursorHint(for: marker) } else { "add `paged` to read them all" }
        if isReadWhole, let name = documents?.path.first {
            hint += ", or `at \(Names.quoted(name))` for this page's documents"
        }
        return errors + [
            Shortfall("\(request.url.shown) has more pages, and only this one was read", hint: hint, consequence)
        ]
    }

    /// For the page at which `paged` ends, after that many documents.
    func shortfalls(asLastPageOf request: Request, count: Int, isOnlyPage: Bool) throws -> [Shortfall] {
        if let marker = try marker(), try documents?.count() != 0 {
            let message = "\(request.url.shown) has more pages, and `paged` cannot tell how to ask for them"
            return [Shortfall(message, hint: Self.cursorHint(for: marker), .failsRemovals)]
        }
        if isOnlyPage, let path = request.paging?.cursor?.path, let near = try nearMember(to: path) {
            let message = "the reply of \(request.url.shown) has no `\(Names.path(path))`, so only one page was read"
            return [Shortfall(message, hint: "did you mean `\(Names.path(near))`?", .failsRemovals)]
        }
        return try Self.shortfalls(
            count: count, total: total(looksBesideList: true), isPartial: isOnlyPage && page.isPartial, of: request,
            .failsRemovals)
    }

    /// The path that was most likely meant by one that the reply does not have.
    private func nearMember(to path: [String]) throws -> [String]? {
        for end in path.indices {
            let names = try file.outlineOfObject(at: Array(path[..<end])).members?.map(\.name.string) ?? []
            guard !names.contains(path[end]) else { continue }
            return path[end].nearest(among: names).map { path[..<end] + [$0] + path[(end + 1)...] }
        }
        return nil
    }

    /// A service may report errors with status 200, beside a list that lacks what failed.
    func errors(of request: Request) throws -> [Shortfall] {
        guard let path = documents?.path, !path.isEmpty, try scalar(at: ["id"]) == nil else { return [] }
        if let failure = try file.reportedFailure() {
            return [
                Shortfall(
                    "\(request.url.shown) says \(failure) beside its documents", hint: "the list may lack what failed",
                    .failsRemovals)
            ]
        }
        for name in ["error", "errors"] where path[0] != name {
            guard let table = try file.state().table(at: [name], keying: .never),
                table.byteCount < 1 << 20 || !table.isSingle
            else { continue }
            var error = Value.null
            try table.scan { row in
                error = row.value.kept()
                return false
            }
            guard error.isTrue else { continue }
            let message =
                "\(request.url.shown) reports an error beside its documents: \(request.masking(error.json.string).clipped(to: 100))"
            return [Shortfall(message, hint: "the list may lack what failed", .failsRemovals)]
        }
        return []
    }

    private static func shortfalls(
        count: Int, total: Int?, isPartial: Bool, of request: Request, _ consequence: Shortfall.Consequence
    ) -> [Shortfall] {
        guard total.map({ $0 > count }) ?? isPartial else { return [] }
        let whole = total.map { "has \($0.counted("document"))" } ?? "sent only a part of its documents (status 206)"
        let hint =
            consequence == .none
            ? "the request names its own page or size"
            : "it names no next page that `paged` could follow; ask for more with `param`, as in param limit = 1000"
        return [
            Shortfall(
                "\(request.url.shown) \(whole), and \(count.grouped) \(count == 1 ? "was" : "were") read", hint: hint,
                consequence)
        ]
    }
}

extension Page {
    func omissions(of request: Request) -> [Shortfall] {
        guard !omitted.isEmpty else { return [] }
        return [
            Shortfall(
                "\(request.url.shown) leads on to another address, which was asked without \(omitted.listed())",
                hint: "if that address is to have all of the request, name it instead: \(url.withoutQuery.shown)",
                .failsWrites)
        ]
    }
}
