import DocBase
import DocCore
import DocFiles

/// One page of a reply: where its documents are, and what it says of further ones.
struct Envelope {
    /// A sign that there are more documents.
    struct Marker {
        enum Step {
            case address(WebAddress)
            /// A URL that is yet to be resolved, or a page's number.
            case link(Value)
            case cursor(parameter: String, value: Value)
            /// Only `paged by` can say how to go on.
            case unknown
        }

        /// Where the reply has it.
        let path: [String]
        let step: Step
    }

    static let usualLists: [String] = ["data", "results", "items", "value", "records", "content"]
    private static let links: [[String]] = [
        ["next"], ["links", "next", "href"], ["links", "next"], ["_links", "next", "href"], ["@odata.nextLink"],
        ["nextLink"], ["next_page_url"], ["info", "next"], ["paging", "next"], ["next_page"], ["next_url"],
        ["pagination", "next"], ["meta", "next"], ["nextRecordsUrl"],
    ]
    private static let cursors: [(path: [String], parameter: String)] = [
        (["nextPageToken"], "pageToken"), (["response_metadata", "next_cursor"], "cursor"),
        (["paging", "next", "after"], "after"),
    ]
    private static let otherMarkers: [[String]] = [
        ["has_more"], ["hasMore"], ["next_cursor"], ["nextCursor"], ["next_page_token"], ["nextToken"],
        ["meta", "next_cursor"], ["meta", "next_token"], ["pageInfo", "hasNextPage"],
    ]
    /// Where a page has its number and the count of all, and the number of the first.
    private static let pageNumbers: [(path: [String], total: [String], first: Int)] = [
        (["page"], ["total_pages"], 1), (["page"], ["totalPages"], 1), (["number"], ["totalPages"], 0),
        (["page", "number"], ["page", "totalPages"], 0),
        (["meta", "pagination", "page"], ["meta", "pagination", "pageCount"], 1),
    ]
    private static let totals: [[String]] = [
        ["total"], ["total_count"], ["totalCount"], ["totalItems"], ["totalResults"], ["@odata.count"],
        ["meta", "total"], ["total", "value"], ["count"], ["meta", "total_count"], ["meta", "totalCount"],
        ["meta", "count"],
        ["pagination", "total"], ["meta", "pagination", "total"],
    ]

    let page: Page
    let file: WorkingFile
    /// Nil if there is no list at that place.
    let documents: FileTable?

    /// With an empty path, the documents are looked for in the usual places.
    init(_ page: Page, file: WorkingFile, documentsAt path: [String], stem: String) throws {
        self.page = page
        self.file = file
        let lists = Self.usualLists.prefix(3) + [stem] + Self.usualLists.dropFirst(3)
        documents = try (path.isEmpty ? [[]] + lists.map { [$0] } : [path]).lazy.compactMap {
            try file.state().table(at: $0, keying: .never).flatMap { $0.isSingle ? nil : $0 }
        }.first
    }

    /// Text, a number or a bool.
    func scalar(at path: [String]) throws -> Value? {
        guard let table = try file.state().table(at: path, keying: .never), case .single(let extent) = table.shape,
            try table.text.content.bytes(extent.start..<extent.start + 1)[0] != .openBrace
        else { return nil }
        return Value(token: try table.text.content.bytes(extent.range))
    }

    /// A scalar that is neither false, zero nor empty.
    func sign(at path: [String]) throws -> Value? {
        try scalar(at: path).flatMap { $0.isTrue ? $0 : nil }
    }

    /// The object that holds the documents' list, and then the whole reply.
    private var holders: [[String]] {
        let holder = Array(documents?.path.dropLast() ?? [])
        return holder.isEmpty ? [[]] : [holder, []]
    }

    func marker() throws -> Marker? {
        if let next = page.next { return Marker(path: [], step: .address(next)) }
        guard try documents != nil || file.state().outline(at: [])?.lists.isEmpty == false else { return nil }
        for path in holders.flatMap({ holder in Self.links.map { holder + $0 } }) {
            if let link = try sign(at: path), link.kind != .bool { return Marker(path: path, step: .link(link)) }
        }
        for holder in holders where try scalar(at: holder + ["has_more"])?.isTrue != false {
            if let marker = try cursor(in: holder) { return marker }
            if let path = try Self.otherMarkers.first(where: { try sign(at: holder + $0) != nil }) {
                return Marker(path: holder + path, step: .unknown)
            }
            if let marker = try numberedPage(in: holder) { return marker }
        }
        return try holders.lazy.compactMap(unknownSign).first.map { Marker(path: $0, step: .unknown) }
    }

    private func numberedPage(in holder: [String]) throws -> Marker? {
        for (path, total, first) in Self.pageNumbers where documents != nil {
            guard let number = try scalar(at: holder + path)?.wholeNumber, number >= first,
                let count = try scalar(at: holder + total)?.wholeNumber, number - first + 1 < count
            else { continue }
            guard path[0] == "meta" else { return Marker(path: holder + path, step: .link(.integer(number + 1))) }
            // Strapi's parameter is named like its member.
            let next = Bytes(String(number + 1))
            return Marker(
                path: holder + path,
                step: .address(page.url.setting("pagination[page]", to: next).setting("page", to: next)))
        }
        return nil
    }

    /// The path of a member that looks as if it said that there is more, in a way that is not known here.
    private func unknownSign(in holder: [String]) throws -> [String]? {
        guard let documents, !documents.path.isEmpty, try scalar(at: holder + ["id"]) == nil,
            try total(looksBesideList: true).map({ try $0 > documents.count() }) != false
        else { return nil }
        var members: [(path: [String], value: Value)] = []
        func collect(in path: [String]) throws {
            for (name, value) in try (file.outlineOfObject(at: path).members ?? Members()).prefix(50)
            where !value.isList {
                if !value.isObject {
                    members.append((path + [name.string], try scalar(at: path + [name.string]) ?? .null))
                } else if path.count < holder.count + 2, PagingSigns.mayHoldSigns(name.string) {
                    try collect(in: path + [name.string])
                }
            }
        }
        try collect(in: holder)
        return PagingSigns.sayingMore(among: members)
    }

    private func cursor(in holder: [String]) throws -> Marker? {
        let hasMore = try sign(at: holder + ["has_more"]) != nil
        // Notion's, and Airtable's.
        let ambiguous =
            (hasMore ? [(["next_cursor"], "start_cursor")] : [])
            + (documents?.path.last == "records" ? [(["offset"], "offset")] : [])
        for (path, parameter) in Self.cursors + ambiguous {
            if let value = try sign(at: holder + path), value.kind == .string {
                return Marker(path: holder + path, step: .cursor(parameter: parameter, value: value))
            }
        }
        // Stripe's cursor is the last document's id.
        guard hasMore, let documents, let last = try documents.summarize().last,
            let id = Value(token: try documents.text.content.bytes(last.range))["id"], id.spelling != nil
        else { return nil }
        return Marker(path: holder + ["has_more"], step: .cursor(parameter: "starting_after", value: id))
    }

    /// The number of documents that there are said to be. A `total` beside an `id` is a document's own field.
    func total(looksBesideList: Bool) throws -> Int? {
        guard page.total == nil, looksBesideList, documents?.path.isEmpty == false, let holder = holders.first,
            try scalar(at: holder + ["id"]) == nil
        else { return page.total }
        return try Self.totals.lazy.compactMap { try scalar(at: holder + $0)?.wholeNumber }.first
    }

    /// Nil where the marker does not tell.
    func address(after marker: Marker, of request: Request) throws -> WebAddress? {
        switch marker.step {
        case .address(let address): return address
        case .cursor(let parameter, let value): return page.url.setting(parameter, to: value.plainText)
        case .unknown: return nil
        case .link(let link):
            if let number = link.wholeNumber { return address(ofPage: number) }
            guard case let text = link.plainText.string, text.includes("/") || text.includes("?") else {
                throw Diagnostic(
                    "the `\(Names.path(marker.path))` of \(page.url.shown) is neither a URL nor a page's number",
                    hint: Self.cursorHint(for: marker))
            }
            return try request.following(text, from: page.url)
        }
    }

    static func cursorHint(for marker: Marker?) -> String {
        let isFlag = marker?.path.last.map(PagingSigns.isCursor) != true
        return
            "name the cursor and the parameter that takes it: paged by \(isFlag ? "PATH" : Names.path(marker?.path ?? [])) as PARAMETER"
    }

    private func address(ofPage number: Int) -> WebAddress {
        let given = page.url.query.map(WebAddress.name(ofParameter:))
        let used = ["_page", "page"].filter(given.contains)
        let names = !used.isEmpty ? used : given.contains("_per_page") ? ["_page"] : ["page", "_page"]
        return names.reduce(page.url) { $0.setting($1, to: Bytes(String(number))) }
    }
}
