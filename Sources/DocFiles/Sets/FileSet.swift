import DocBase
import DocCore
import DocLibc
import DocSource

/// The files that a pattern matches at one moment, as one source. Only a few are open at a time.
package final class FileSet: DataSource {
    package struct Member {
        /// With links resolved.
        package let path: String
        /// From the store.
        package let name: String
        package let status: FileStatus
    }

    /// How many logs that are being written it keeps open, so that each is read to one end.
    private static let liveLimit: Int = min(256, sysconf(Int32(_SC_OPEN_MAX)) / 2)

    package let name: String
    package let members: [Member]
    package private(set) var remarks: [Diagnostic] = []
    package let workspace: Workspace
    private let reading: Reading
    private var knownColumns: SharedColumns?
    private var tables: [[String]: FileSetTable] = [:]

    /// The pattern is absolute.
    package init(pattern: String, reading: Reading, in workspace: Workspace) throws {
        self.workspace = workspace
        self.reading = reading
        name = workspace.name(of: pattern)
        var seen: Set<String> = []
        members = try FilePattern(text: pattern).matches(monitor: workspace.monitor).filter {
            !Paths.isInside(pattern, workspace.folder) || workspace.allowsLinks(in: $0.path)
        }.map {
            Member(path: Paths.resolved($0.path), name: workspace.name(of: $0.path), status: $0.status)
        }.filter { seen.insert($0.path).inserted }
        guard members.isEmpty else { return }
        throw Diagnostic(
            "no file matches \(name)", hint: "`*` stays within one folder, and `**/` goes into those below it",
            cause: .missingCollection)
    }

    package var exists: Bool { true }
    package var isServed: Bool { false }
    package var mayHoldAliases: Bool {
        members.contains { reading.resolved(for: $0.name).ending.format?.isConfiguration == true }
    }

    package func listNames() -> [String] { [] }

    func withFile<Result>(_ index: Int, _ body: (WorkingFile) throws -> Result) throws -> Result {
        let member = members[index]
        var own = reading.resolved(for: member.name)
        if own.ending.format?.hasCells == true { own.sharedTypes = try columns().types(forFile: index) }
        return try workspace.borrowing(member.path, reading: own) { file, isNew in
            if isNew { try requireSame(file, as: member) }
            defer { noteRemarks(on: file) }
            let result = try body(file)
            try file.version?.requireIntact()
            return result
        }
    }

    private func noteRemarks(on file: WorkingFile) {
        for remark in file.remarks
        where remarks.count(where: { $0.kind == remark.kind }) < 3
            && !remarks.contains(where: { $0.message == remark.message })
        {
            remarks.append(remark)
        }
    }

    package var declaresColumns: Bool {
        members.contains { reading.resolved(for: $0.name).ending.format?.hasCells == true }
    }

    /// Goes through all the files that have cells, before any is read for its documents.
    private func columns() throws -> SharedColumns {
        if let knownColumns { return knownColumns }
        var columns = SharedColumns()
        for (index, member) in members.enumerated() {
            guard case let own = reading.resolved(for: member.name), own.ending.format?.hasCells == true else {
                continue
            }
            try workspace.monitor.report("reading \(name)", done: index, of: members.count, .files)
            try workspace.borrowing(member.path, reading: own, keeps: false) { file, _ in
                if let text = try file.delimitedText() { try columns.add(text, asFile: index) }
            }
        }
        knownColumns = columns
        return columns
    }

    package func doubt(about column: String, of table: any Table, usedFor use: ValueUse) throws -> Diagnostic? {
        try columns().requireOneSpelling(of: column, usedFor: use, names: members.map(\.name))
        for index in try columns().samples(of: column) {
            if let doubt = try withFile(index, { try $0.doubt(about: column, of: table, usedFor: use) }) {
                return doubt
            }
        }
        return nil
    }

    private func requireSame(_ file: WorkingFile, as member: Member) throws {
        guard let now = file.version?.file?.status, now.isSameFile(as: member.status),
            now.hasSameContent(as: member.status) || (file.isPlainLog && now.size > member.status.size)
        else { throw Diagnostic.changedWhileReading(member.name) }
        file.isHeld = file.isPlainLog && now.secondsSinceWritten < 600 && workspace.pinned.count < Self.liveLimit
    }

    /// A file that holds one object is one document, unless its members are asked for.
    package func table(at path: [String], keying: Keying) throws -> (any Table)? {
        if let known = tables[path] { return known }
        guard try path.isEmpty || withFile(0, { try $0.table(at: path, keying: .never) }) != nil else { return nil }
        tables[path] = FileSetTable(of: self, path: path, keying: keying == .always ? .always : .never)
        return tables[path]
    }

    package func requireWritable(as name: String, isInTransaction: Bool) {}

    package func beginMutations(of table: any Table, key: @escaping () throws -> LookupKey?) throws -> any MutationBatch
    {
        guard let table = table as? FileSetTable else { throw Diagnostic("\(name) does not hold these documents") }
        return FileSetMutations(of: table, in: self)
    }

    /// Its tables refer to it, so this is what frees both.
    package func close() {
        tables = [:]
    }
}
