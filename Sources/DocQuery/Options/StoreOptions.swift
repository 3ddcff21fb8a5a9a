import DocCore
import DocEngine

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

extension DocumentStore {
    /// How a store reads and writes.
    public struct Options: Sendable {
        /// How a `Date` is stored.
        public var dates: DateStrategy = .iso8601
        /// Whether the property `userID` is the field `user_id`. Statements use the names in the files.
        public var usesSnakeCase: Bool = false
        /// Makes any write an error.
        public var isReadOnly: Bool = false
        /// Whether `undo` can take a write back. Its history holds what was deleted.
        public var keepsUndoHistory: Bool = false
        /// Whether the reply to a request with a password, a key or a header of your own is cached on the disk.
        public var cachesPrivateReplies: Bool = false
        /// Where undo history, indexes and cached replies go. With nil, they are shared with the `docshell` command, and on
        /// iOS the history goes into Application Support and the rest into Caches.
        public var supportFolder: URL?
        /// Called often during long reads and writes, on any thread.
        public var onProgress: (@Sendable (StoreProgress) -> Void)?
        /// Gets what does not fail a call, such as references that a delete has left dangling.
        public var onWarning: (@Sendable (StoreError) -> Void)?

        /// The defaults.
        public init() {}
    }

    /// How a `Date` is stored.
    public struct DateStrategy: Sendable, Equatable {
        /// Nil for text.
        let form: EpochForm?

        /// Text. It is written to the millisecond, as the dates around it are or else in UTC, and read with any offset.
        public static let iso8601: DateStrategy = DateStrategy(form: nil)
        /// A number of seconds, as in Unix.
        public static let secondsSince1970: DateStrategy = DateStrategy(form: .unix)
        /// A whole number of milliseconds, as in JavaScript.
        public static let millisecondsSince1970: DateStrategy = DateStrategy(form: .unixms)
        /// What `JSONEncoder` writes by default.
        public static let secondsSince2001: DateStrategy = DateStrategy(form: .apple)
    }
}

/// How far one step of a call has come, in bytes or in documents.
public struct StoreProgress: Sendable {
    /// Such as `reading users.json`.
    public let activity: String
    /// How much has been done.
    public let done: Int
    /// How much there is to do, if that is known.
    public let total: Int?
}
