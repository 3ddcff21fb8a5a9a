import DocCore
import DocFiles
import DocPlan
import DocSyntax

/// The files of the store that have a collection's name, as the open transaction sees them.
package final class StoreFolder {
    /// Which of its files a name may lead to.
    package enum Reach {
        case all, allButHidden, none
    }

    static let databaseName: String = "db.json"
    package var reach: Reach = .all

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
        workspace.footprint?.noteEntry(given)
        return workspace.pinned[given]?.exists ?? (FileStatus(path: given) != nil)
    }

    private var madeFileNames: [String] {
        workspace.pinned.filter { $1.existsAfterwards == true && Paths.folder(of: $0) == workspace.folder }.keys.map(
            Paths.name)
    }

    private func isCollection(_ name: String) -> Bool {
        reach != .none && !name.hasPrefix(".") && FileStatus(path: Paths.join(workspace.folder, name))?.isFolder != true
    }

    /// Those with the usual endings, among them the ones that the transaction makes there.
    var fileNames: [String] {
        workspace.footprint?.note(workspace.folder)
        return Set(Paths.entries(of: workspace.folder) + madeFileNames).filter { name in
            FileEnding.usual.contains { name.hasSuffix("." + $0) } && isCollection(name)
        }.sorted()
    }

    /// The same for the other endings. The folder is listed again only when it may have changed.
    var otherFileNames: [String] {
        func ranked(_ names: [String]) -> [String] {
            names.compactMap { name in FileEnding(of: name).rankAmongOthers.map { (rank: $0, name: name) } }
                .filter { isCollection($0.name) }.sorted { $0 < $1 }.map(\.name)
        }
        workspace.footprint?.note(workspace.folder)
        let status = FileStatus(path: workspace.folder)
        if others?.stamp != status?.stamp || others?.unsettledEpoch ?? workspace.epoch != workspace.epoch {
            others = (
                ranked(Paths.entries(of: workspace.folder)), status?.stamp,
                status?.secondsUntilSettled == 0 ? nil : workspace.epoch
            )
        }
        return (others?.names ?? []) + ranked(madeFileNames)
    }

    /// Among the files with the usual endings.
    package func address(of name: String) -> Address? {
        guard !name.isEmpty, !name.utf8.contains(.slash), reach == .all || (reach != .none && name.utf8.first != .dot)
        else { return nil }
        var file = FileEnding.usual.lazy.map { "\(name).\($0)" }.first(where: exists)
        if file == nil, name.utf8.contains(where: { $0 == .underscore || $0 >= 0x80 }) {
            file = fileNames.first { name.isSameCollectionName(as: Paths.stem(of: $0)) }
        }
        return file.map { Address(location: location(ofFile: $0), memberNames: [name, Paths.stem(of: $0)]) }
    }

    func otherAddress(of name: String) -> Address? {
        guard let first = name.utf8.first else { return nil }
        let files = otherFileNames.filter { $0.utf8.first == first || !first.isLetter }.map {
            (file: $0, stem: FileEnding(of: $0).stem)
        }
        return (files.first { $0.stem == name } ?? files.first { name.isSameCollectionName(as: $0.stem) }).map {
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
