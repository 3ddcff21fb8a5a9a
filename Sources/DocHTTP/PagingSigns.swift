import DocCore

/// Tells by their names which members of an envelope are about its paging, whatever the service.
enum PagingSigns {
    private static let holders: [String] = ["pag", "meta", "link", "cursor", "info", "next"]
    private static let pointers: [String] = [
        "page", "url", "uri", "link", "href", "cursor", "token", "offset", "marker", "key", "start", "batch",
        "continuation",
    ]
    private static let pageCounts: [String] = ["pages", "totalpages", "pagecount", "lastpage", "numpages", "nbpages"]

    private static func plain(_ name: String) -> String { name.lowercased().filter(\.isLetter) }

    static func mayHoldSigns(_ name: String) -> Bool { holders.contains(where: plain(name).includes) }

    private static func isFlag(_ name: String) -> Bool {
        ["more", "morepages", "moreresults", "moreavailable", "truncated", "istruncated", "incompleteresults"].contains(
            name)
            || name.hasPrefix("hasmore") || name.hasPrefix("hasnext")
    }

    private static func isNext(_ name: String) -> Bool {
        name == "next" || (name.hasPrefix("next") && pointers.contains(where: name.dropFirst(4).hasPrefix))
    }

    /// Whether a member of that name holds what the next request is to send.
    static func isCursor(_ name: String) -> Bool {
        let name = plain(name)
        return isNext(name) || name.hasPrefix("continu")
            || ["cursor", "endcursor", "after", "scrollid", "pagetoken", "paginationtoken"].contains(name)
    }

    /// The path of a sign that there is more, unless another says that there is not.
    static func sayingMore(among members: [(path: [String], value: Value)]) -> [String]? {
        let named = members.map { (name: plain($0.path[$0.path.count - 1]), path: $0.path, value: $0.value) }
        let ends = named.filter {
            ["last", "islast", "islastpage", "done"].contains($0.name) && $0.value.kind == .bool
        }
        let flags = named.filter { isFlag($0.name) || isNext($0.name) }
        let page = named.first { ["page", "currentpage", "pagenumber"].contains($0.name) }?.value.wholeNumber
        let count = named.first { pageCounts.contains($0.name) && $0.value.kind == .number }
        if let flag = flags.first(where: { isFlag($0.name) }), !flag.value.isTrue, flag.name.hasPrefix("has") {
            return nil
        }
        if let more = flags.first(where: \.value.isTrue) ?? ends.first(where: { !$0.value.isTrue && $0.name != "done" })
        {
            return more.path
        }
        if let page, let count, let pages = count.value.wholeNumber { return max(page, 1) < pages ? count.path : nil }
        guard flags.isEmpty, !ends.contains(where: \.value.isTrue) else { return nil }
        return named.first { isCursor($0.name) && $0.value.isTrue }?.path
    }
}
