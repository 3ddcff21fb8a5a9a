/// What one checking pass learns of an object, however large: where it ends and where its members are.
package final class Outline {
    /// Checks a long list of small elements, as fast as it can, and returns its end.
    package typealias ListChecker = (Container) throws -> Int?

    /// Past this many members, only lists are remembered.
    private static let memberLimit: Int = 4096
    private static let idName: Bytes = Bytes("id")

    package let container: Container
    /// The offset after the closing brace.
    package private(set) var end: Int = 0
    package private(set) var count: Int = 0
    /// Every member is an object whose `id` is the member's name.
    package private(set) var isKeyedByID: Bool = true
    private var members: [Bytes: Extent] = [:]
    private var listNames: [Bytes: Int] = [:]
    private var children: [Int: Outline] = [:]
    private var repeatedHashes: Set<UInt64>?
    private let text: JSONText
    private let monitor: Monitor
    private let checkList: ListChecker

    package init(of container: Container, in text: JSONText, monitor: Monitor, checkList: @escaping ListChecker) throws
    {
        self.checkList = checkList
        self.container = container
        self.text = text
        self.monitor = monitor
        let previous = ByteBuffer()
        var isAscending = true
        end = try walk { name, extent, first, id in
            if isAscending {
                isAscending = count == 0 || previous.borrowed.lexicographicallyPrecedes(name)
                previous.truncate()
                previous.append(name)
            }
            count += 1
            if isKeyedByID, try first != .openBrace || id()?.spelling != name { isKeyedByID = false }
            if count <= Self.memberLimit || first == .openBracket || members[name] != nil {
                let name = name.kept()
                members[name] = extent
                listNames[name] = first == .openBracket ? extent.start : nil
            }
        }
        if isAscending { repeatedHashes = [] }
    }

    package func hasRepeatedNames() throws -> Bool { try !hashesOfRepeatedNames().isEmpty }

    /// Of the names that may occur twice. Unless the names are in order, this takes another pass.
    package func hashesOfRepeatedNames() throws -> Set<UInt64> {
        if let repeatedHashes { return repeatedHashes }
        // An open hash table, in which zero is free. Nobody can prepare names that crowd one part of it.
        let seen = FlatArray<UInt64>(repeating: 0, count: count + count / 2 + 1)
        let (cells, size, seed) = (seen.start, seen.count, UInt64.random(in: .min ... .max))
        var (repeated, room) = (Set<UInt64>(), count)
        _ = try walk { name, _, _, _ in
            let hash = name.stableHash
            var index = Int(Hashing.mix(hash, seed).multipliedFullWidth(by: UInt64(size)).high)
            while cells[index] != 0, cells[index] != hash | 1 { index = index &+ 1 == size ? 0 : index &+ 1 }
            guard cells[index] == 0, room > 0 else {
                repeated.insert(hash)
                return
            }
            (cells[index], room) = (hash | 1, room - 1)
        }
        _ = consume seen
        repeatedHashes = repeated
        return repeated
    }

    /// The names of the members that are lists, in order.
    package private(set) lazy var lists: [String] = listNames.sorted { $0.value < $1.value }.map(\.key.string)
    private lazy var listsBySpelling: [String: String] = Dictionary(lists.map { ($0.substituting("-", with: "_"), $0) })
    { first, _ in first }

    /// The members, each with an empty value of its kind.
    package var placeholders: Members {
        let empties: [UInt8: Value] = [
            .openBracket: .list([]), .openBrace: .object(Members()), .quote: .string(.empty),
        ]
        return Members(
            members.sorted { $0.value.start < $1.value.start }.map { name, extent in
                let start = try? text.content.bytes(extent.start..<min(extent.end, extent.start + 64))
                return (name, start.map { empties[$0[0]] ?? Value(token: $0) } ?? .null)
            })
    }

    /// The first list whose name is this one, where `_` also matches `-`.
    package func list(spelled name: String) -> String? {
        listsBySpelling[name.substituting("-", with: "_")]
    }

    /// The last member of that name.
    package func member(named wanted: Bytes) throws -> Extent? {
        if members[wanted] == nil, count > Self.memberLimit {
            _ = try walk { name, extent, _, _ in
                if name == wanted { members[wanted.kept()] = extent }
            }
        }
        return members[wanted]
    }

    /// The outline of a member that is an object.
    package func outline(of extent: Extent) throws -> Outline {
        if let known = children[extent.start] { return known }
        let child = Container.opened(by: .openBrace, at: extent.start, inside: container.depth)
        let outline = try Outline(of: child, in: text, monitor: monitor, checkList: checkList)
        children[extent.start] = outline
        return outline
    }

    private func endOfList(at offset: Int) throws -> Int {
        let list = Container.opened(by: .openBracket, at: offset, inside: container.depth)
        let start = Chunk(text: text, container: list)
        try start.read(from: list.start, until: list.start + Chunk.size / 4, maximumWindow: Chunk.size / 4)
        if case .limit = start.ending, let end = try checkList(list) { return end }
        return try text.end(ofValueAt: offset, inside: container.depth, monitor: monitor)
    }

    private func walk(_ visit: (_ name: Bytes, Extent, _ first: UInt8, _ id: () throws -> Value?) throws -> Void) throws
        -> Int
    {
        try text.walk(container, fields: ["id"], monitor: monitor) { chunk, index in
            let extent = chunk.extents[index]
            try visit(chunk.name(of: extent), extent, chunk.bytes(extent.range)[0]) { chunk.slots(ofEntry: index)[0] }
        } oversized: { chunk, extent in
            let bracket = chunk.bytes(extent.start..<extent.start + 1)[0]
            let child = bracket == .openBrace ? try outline(of: extent) : nil
            let end = try child?.end ?? endOfList(at: extent.start)
            try visit(chunk.name(of: extent), Extent(lead: extent.lead, start: extent.start, end: end), bracket) {
                try child?.member(named: Self.idName).map { Value(token: try text.content.bytes($0.range)) }
            }
            return end
        }
    }
}

extension JSONText {
    /// Checks a container in bounded memory, and returns its end. `oversized` takes over for an entry that
    /// does not fit a window, and returns that entry's end.
    func walk(
        _ container: Container, fields: [SlotField] = [], monitor: Monitor,
        entry: (Chunk, Int) throws -> Void, oversized: (Chunk, Extent) throws -> Int
    ) throws -> Int {
        let chunk = Chunk(text: self, container: container, fields: fields)
        var lead = container.start
        while true {
            try monitor.report("reading \(name)", done: lead, of: content.count, .bytes)
            try chunk.read(from: lead, until: lead + Chunk.size, maximumWindow: Chunk.size / 4)
            for index in chunk.extents.indices { try entry(chunk, index) }
            switch chunk.ending {
            case .closed(let end): return end
            case .oversized(let extent): lead = try oversized(chunk, extent)
            case .limit: lead = chunk.next
            }
        }
    }

    /// Checks the list or object at that offset, and returns its end.
    package func end(ofValueAt offset: Int, inside depth: Int, monitor: Monitor) throws -> Int {
        let container = Container.opened(by: try content.bytes(offset..<offset + 1)[0], at: offset, inside: depth)
        return try walk(container, monitor: monitor) { _, _ in
        } oversized: { _, extent in
            try end(ofValueAt: extent.start, inside: container.depth, monitor: monitor)
        }
    }
}
