import DocCore
import DocFiles
import DocPlan
import DocSource
import DocSyntax

/// Reads only as much of one large object as a plan looks at.
struct PartialReading {
    /// Below this size, reading it all is as quick.
    static let leastSize: Int = 64 << 10

    private enum Part {
        case members([String])
        /// Of the list in that member, one at a time.
        case elements(String)
        /// All of it, streamed by the first stage.
        case tree
    }

    private let part: Part
    private let catalog: Catalog

    init?(of plan: Plan, catalog: Catalog) {
        let stages = plan.stages(after: -1)
        self.catalog = catalog
        if Self.streamsTree(stages, catalog: catalog), !plan.setting.writeReadsOuter {
            part = .tree
        } else if plan.setting.isWriting {
            return nil
        } else if case .expand(.elements(let list)) = stages.first?.kind, let path = list.fieldNames, path.count == 1,
            !stages.contains(where: \.asksForPlace),
            !catalog.declarations.mayDefine(path[0]),
            !Dependencies(of: stages.dropFirst()).contains(.outer)
        {
            part = .elements(path[0])
        } else if let read = Dependencies.fields(readBy: stages), !read.isEmpty,
            !read.contains(where: catalog.declarations.mayDefine)
        {
            // An error names a document by its key.
            part = .members(read.union(["id", "_id"]).sorted())
        } else {
            return nil
        }
    }

    private static func streamsTree(_ stages: ArraySlice<Stage>, catalog: Catalog) -> Bool {
        switch stages.first?.kind {
        case .expand(.leaves): true
        case .expand(.elements(let path)):
            path.documentSteps.map { steps in
                steps.contains(where: \.isWildcard) && steps.allSatisfy { $0.patternStep != nil }
                    && !steps.compactMap(\.fieldName).contains(where: catalog.declarations.mayDefine)
            } == true && !stages.dropFirst().contains(where: \.readsOuter)
        default: false
        }
    }

    /// Gives one row that stands for a large object, and from which the first stage can stream that.
    static func streamTree(of collection: Dataset, into head: Operator) throws -> Bool {
        guard let root = try collection.source.largePart(of: collection.table),
            case .single(let extent) = (collection.table as? FileTable)?.shape
        else { return false }
        try head.feed(
            Row(.object(Members()), place: Place(ordinal: 0, extent: extent), context: RowContext(part: root)))
        return true
    }

    func run(_ collection: Dataset, into head: Operator) throws -> Bool {
        switch part {
        case .tree: return try Self.streamTree(of: collection, into: head)
        case .members(let fields):
            guard let members = try catalog.members(fields, ofLarge: collection) else { return false }
            try head.feed(Row(.object(members), place: Place(ordinal: 0)))
        case .elements(let field):
            guard collection.table.byteCount >= Self.leastSize, !collection.table.isDirty,
                let list = try catalog.member(field, of: collection, keying: .never)?.table, list.form == .list
            else { return false }
            try head.start(.list)
            let name = Bytes(field)
            try list.scan { row in
                do {
                    return try head.push(Row(.object(Members(distinct: [(name, .list([row.value]))]))))
                } catch {
                    throw row.naming(error)
                }
            }
            try head.finish()
        }
        return true
    }
}

extension Catalog {
    /// Those of some members that it has. Nil unless it is one large object in a file.
    package func members(_ names: [String], ofLarge collection: Dataset) throws -> Members? {
        guard collection.table.isSingle, collection.table.byteCount >= PartialReading.leastSize,
            !collection.table.isDirty,
            let file = try storeFile(at: collection.address.location)
        else { return nil }
        return try file.members(names, ofObjectAt: collection.table.path)
    }

    /// The list that is a member of a named object. That object is not opened, which after a change to the list would
    /// mean reading all of it again.
    package func list(_ member: String, in name: String) throws -> Dataset? {
        guard let address = try address(of: name), address.path.isEmpty, address.keying != .always,
            !declarations.mayDefine(member),
            let file = try storeFile(at: address.location), file.exists, case let lists = try file.listNames(),
            lists.contains(member),
            !address.memberNames.contains(where: lists.contains)
        else { return nil }
        return try open(Address(location: address.location, path: [member], keying: .never), name: name + "." + member)
    }
}
