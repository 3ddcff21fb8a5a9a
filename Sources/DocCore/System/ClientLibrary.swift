import DocLibc
import Synchronization

extension Diagnostic {
    /// For a C library that is loaded on first use, and could not be. `package` is Debian's, and `formula` Homebrew's.
    package static func missing(library name: String, package: String, formula: String) -> Diagnostic {
        #if os(Linux)
            let hint = "on Debian or Ubuntu: apt-get install \(package)"
        #else
            let hint = "with Homebrew: brew install \(formula)"
        #endif
        return Diagnostic("this needs the library \(name), which is not installed, or is too old", hint: hint)
    }
}

package typealias CString = UnsafePointer<CChar>

extension Bytes {
    /// Valid for as long as the bytes are.
    package var characters: CString { UnsafeRawPointer(start).assumingMemoryBound(to: CChar.self) }
}

extension String {
    /// Empty for a null pointer.
    package init(orEmpty text: CString?) { self = text.map { String(cString: $0) } ?? "" }
}

extension Monitor {
    /// Runs a call that cannot be interrupted on a thread of its own, and leaves it behind if the work is cancelled.
    package func waiting<Result>(for call: @escaping () -> Result) throws -> Result {
        let cell = SharedCell<Result>()
        guard let thread = WorkerThread({ _ = try? cell.content(onWorker: false, fill: call) }) else { return call() }
        thread.detach()
        var pause: UInt32 = 100
        while true {
            if let result = cell.content { return result }
            try check()
            usleep(pause)
            pause = min(pause + pause / 8, 20_000)
        }
    }
}
