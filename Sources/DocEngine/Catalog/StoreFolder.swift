import DocBase
import DocCore
import DocFiles
import DocSource
import DocSyntax

/// The files of the store that have a collection's name, as the open transaction sees them.
package final class StoreFolder {
    /// Which of its files a name may lead to.
    package enum Reach: Sendable {
        case all, allButHidden, none
        /// Only `db.json`.
        case database
    }

    static let databaseName: String = "db.json"
    package var reach: Reach = .all
    /// Names in which `_` does not also match `-`, since no statement had to spell them.
    package var literalNames: Set<String> = []

    package let workspace: Workspace
    /// The files with other endings than the usual ones, in the order in which a name is tried.
    private var others: (names: [String], stamp: [UInt64]?, unsettledEpoch: Int?)?

    init(workspace: Workspace) {
        self.workspace = workspace
    }

    /// Where a path in a statement leads.
    func location(ofPath path: String, reading: Reading = Reading()) -> Location {
        let given = Paths.join(workspace.folder, path)
        if let status = FileStatus(path: given), !status.isRegular, !status.isFolder {
            return .stream(given, reading.resolved(for: path))
        }
        if FilePattern.isPattern(path, in: workspace.folder), workspace.pinned[given]?.exists != true {
            return .files(pattern: given, reading)
        }
        return location(ofFile: path, reading: reading)
    }

    func location(ofFile path: String, reading: Reading = Reading()) -> Location {
        .file(workspace.resolve(path), reading.resolved(for: path))
    }

    package var database: Location? {
        reach != .none && exists(Self.databaseName) ? location(ofFile: Self.databaseName) : nil
    }

    private func exists(_ path: String) -> Bool {
        let given = Paths.join(workspace.folder, path)
        workspace.readSet?.noteEntry(given)
        return (workspace.pinned[given]?.exists ?? (FileStatus(path: given) != nil)) && workspace.allowsLinks(in: given)
    }

    private var madeFileNames: [String] {
        workspace.pinned.filter { $1.existsAfterwards == true && Paths.folder(of: $0) == workspace.folder }.keys.map(
            Paths.name)
    }

    private func isCollection(_ name: String) -> Bool {
        let path = Paths.join(workspace.folder, name)
        return reaches(name) && !name.hasPrefix(".") && FileStatus(path: path)?.isFolder != true
            && workspace.allowsLinks(in: path)
    }

    private func reaches(_ name: String) -> Bool {
        switch reach {
        case .all: true
        case .allButHidden: name.utf8.first != .dot
        case .database: name == Self.databaseName
        case .none: false
        }
    }

    package var dataFileNames: [String] { fileNames + otherFileNames }

    /// Those with the usual endings, among them the ones that the transaction makes there.
    var fileNames: [String] {
        workspace.readSet?.note(workspace.folder)
        return Set(Paths.entries(of: workspace.folder) + madeFileNames).filter { name in
            FileEnding.usual.contains { name.hasSuffix("." + $0) } && isCollection(name)
        }.sorted()
    }

    /// The same for the other endings. The folder is listed again only when it may have changed.
    var otherFileNames: [String] { otherEntries.filter(isCollection) }

    private var otherEntries: [String] {
        func ranked(_ names: [String]) -> [String] {
            names.compactMap { name in FileEnding(of: name).rankAmongOthers.map { (rank: $0, name: name) } }
                .sorted { $0 < $1 }.map(\.name)
        }
        workspace.readSet?.note(workspace.folder)
        let status = FileStatus(path: workspace.folder)
        if others?.stamp != status?.stamp || others?.unsettledEpoch ?? workspace.epoch != workspace.epoch {
            others = (
                ranked(Paths.entries(of: workspace.folder)), status?.stamp,
                status?.secondsUntilSettled == 0 ? nil : workspace.epoch
            )
        }
        return (others?.names ?? []) + ranked(madeFileNames)
    }

    func matches(_ name: String, _ stored: String) -> Bool {
        literalNames.contains(name) ? name == stored : name.isSameCollectionName(as: stored)
    }

    /// For a name that has its ending. One such as `a.csv` still means `a.csv.json`, if there is that.
    func address(ofFile name: String) -> Address? {
        guard name.utf8.contains(.dot), case let ending = FileEnding(of: name), ending.isReadable,
            ending.format?.isFoundByName == true, isCollection(name),
            exists(name), !FileEnding.usual.contains(where: { exists(name + "." + $0) })
        else { return nil }
        return Address(location: location(ofFile: name), memberNames: [ending.stem])
    }

    /// Among the files with the usual endings.
    package func address(of name: String) -> Address? {
        guard !name.isEmpty, !name.utf8.contains(.slash) else { return nil }
        if let whole = address(ofFile: name) { return whole }
        var file = FileEnding.usual.lazy.map { "\(name).\($0)" }.first { reaches($0) && exists($0) }
        if file == nil, name.utf8.contains(where: { $0 == .underscore || $0 >= 0x80 }) {
            file = fileNames.first { matches(name, Paths.stem(of: $0)) }
        }
        return file.map { Address(location: location(ofFile: $0), memberNames: [name, Paths.stem(of: $0)]) }
    }

    func otherAddress(of name: String) -> Address? {
        guard let first = name.utf8.first else { return nil }
        let files = otherEntries.filter { ($0.utf8.first == first || !first.isLetter) && isCollection($0) }.map {
            (file: $0, stem: FileEnding(of: $0).stem)
        }
        return (files.first { $0.stem == name } ?? files.first { matches(name, $0.stem) }).map {
            Address(location: location(ofFile: $0.file), memberNames: [name, $0.stem])
        }
    }
}

extension Location {
    /// Whether it is a `db.json`, all of whose members are collections.
    package var isUsualDatabase: Bool { filePath.map(Paths.name) == StoreFolder.databaseName }
}

extension String {
    /// `_` in a name also matches `-`.
    func isSameCollectionName(as stored: String) -> Bool {
        self == stored || substituting("-", with: "_") == stored.substituting("-", with: "_")
    }

    /// With `_` for `-` where that spares the backticks.
    var collectionSpelling: String {
        let plain = substituting("-", with: "_")
        return Names.quoted(plain) == plain ? plain : self
    }
}
