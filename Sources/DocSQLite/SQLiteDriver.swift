import DocBase
import DocCore
import DocDatabase
import DocLibc
import DocSource
import Synchronization

/// Opens any file that has SQLite's header.
package enum SQLiteDriver: DatabaseDriver {
    /// Closing any descriptor of a file drops all of the process's locks on it, SQLite's too. So these stay open.
    private static let recognised: Mutex<[(status: FileStatus, descriptor: Int32)]> = Mutex([])

    package static func address(of place: String) -> RemoteAddress? {
        guard !place.includes("://") else { return nil }
        let status = FileStatus(path: place)
        let isNew = status.map { $0.isRegular && $0.size == 0 } ?? true
        guard
            isNew
                ? ["sqlite", "sqlite3"].contains(Paths.suffix(of: place)) : status.map({ hasHeader(place, $0) }) == true
        else { return nil }
        return RemoteAddress(database: place, shown: Paths.name(of: place), stem: Paths.stem(of: place), driver: self)
    }

    private static func hasHeader(_ path: String, _ status: FileStatus) -> Bool {
        guard status.isRegular, status.size % 512 == 0 else { return false }
        return recognised.withLock { known in
            let held = known.first { $0.status.isSameFile(as: status) }?.descriptor
            let descriptor = held ?? DocLibc.open(path, O_RDONLY | O_CLOEXEC)
            var header = [UInt8](repeating: 1, count: 16)
            let isDatabase = pread(descriptor, &header, 16, 0) == 16 && header.elementsEqual("SQLite format 3\0".utf8)
            if held == nil, isDatabase { known.append((status, descriptor)) }
            if held == nil, !isDatabase, descriptor >= 0 { close(descriptor) }
            return isDatabase
        }
    }

    package static func open(_ address: RemoteAddress, for work: DatabaseWork) throws -> any Database {
        DatabaseSource(SQLiteBackend(address, work: work), name: address.shown, work: work)
    }
}
