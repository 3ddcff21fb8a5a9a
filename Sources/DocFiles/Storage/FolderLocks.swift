import DocBase
import DocCore
import DocLibc

/// Exclusive locks on folders, held until released or until the process ends.
///
/// Saving replaces a file, so a lock on the file itself would guard nothing. Folders are locked all at
/// once and in sorted order, which rules out deadlock; one that is added later is waited for only so long.
final class FolderLocks {
    private(set) var folders: Set<String> = []
    private var descriptors: [Int32] = []

    /// Waits for other writers, and calls `onLongWait` once that has lasted a second.
    init(_ folders: Set<String>, monitor: Monitor, onLongWait: (String) -> Void) throws {
        try add(folders, patience: .infinity, monitor: monitor, onLongWait: onLongWait)
    }

    /// Gives up on a folder after `patience` seconds.
    func add(_ more: Set<String>, patience: Double, monitor: Monitor, onLongWait: (String) -> Void) throws {
        for folder in more.sorted() {

            // Nothing can be saved in a folder that cannot be opened, and the save will say why.
            let descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
            guard descriptor >= 0 else {
                folders.insert(folder)
                continue
            }
            descriptors.append(descriptor)
            let start = Clock.seconds
            var (pause, hasSaid) = (0.0002, false)
            // Any other failure means that the file system has no locks; the check before saving still applies.
            while flock(descriptor, LOCK_EX | LOCK_NB) != 0, errno == EWOULDBLOCK || errno == EINTR {
                try monitor.sleep(seconds: pause * .random(in: 0.5...1))
                pause = min(pause * 1.5, 0.004)
                guard Clock.seconds - start < patience else {
                    throw Diagnostic(
                        "another program holds the lock on \(folder), so nothing was written", hint: "run it again")
                }
                if !hasSaid, Clock.seconds - start > 1 {
                    hasSaid = true
                    onLongWait(folder)
                }
            }
            folders.insert(folder)
        }
    }

    deinit {
        for descriptor in descriptors { close(descriptor) }
    }
}
