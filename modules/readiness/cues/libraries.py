"""Names that come from a language, its standard library or a well-known package, not from a project."""

from __future__ import annotations

import builtins
import collections.abc
import re
import sys
import typing

from adjudge.runtime.text import words


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


PACKAGES = frozenset(sys.stdlib_module_names) | word_set("""
    absl actioncontroller actionmailer activejob activemodel activerecord activesupport aiohttp alloc
    android androidx anyhow assert atomic aws axios axum bcrypt bevy big boost boto3 bson bufio bytes
    celery chi chrono clap click cobra console context core cv debug django doctrine echo eigen embed
    errgroup errors exec express fastapi filepath flag flask fmt forms foundation fs fsnotify futures gin
    gorm grpc heap hex httptest httpx hyper illuminate intl jakarta java javax jwt kotlin kotlinx lipgloss
    list lodash log maps math microsoft models mongo net node notify np numpy oauth2 object org otel
    packages pandas pd pgx prometheus promise proto psr pydantic pygame pytest rails rand rate rayon react
    redis reflect regexp requests require reqwest rspec runtime rxjs s3 sa scipy serde serde_json sha256
    sidekiq sklearn slices slog sort springframework sql sqlalchemy sqlx std strconv strings swiftui
    symfony sync system tea template testing thiserror tls tokio toml torch tracing uikit unsafe url utf8
    viper vscode vue x509 xml yaml z zap zod
""")

_ALSO_PROJECTS = word_set("models forms packages object rate debug notify")
_GO_PACKAGES = word_set("""
    aes afero appsv1 asn1 ast atomic attribute backoff base32 base64 bbolt big binary bits bolt bufio bytes
    bzip2 cipher cli clockwork cmp codes color context corev1 crc32 crypto csv decimal digest driver
    durationpb ecdh ecdsa ed25519 elliptic embed errors exec expvar fiber filepath flag flate fmt fnv fs
    fstest gob gomock gzip hash heap hex hmac html http httptest httptrace httputil image io iotest ioutil
    iter jose jpeg json kingpin klog list log logr logrus mail maps math md5 metav1 mime multierror
    multipart mux net netip ocispec os path pem pflag pkix png pprof rand reflect regexp ring rpc rsa
    runtime semaphore semver sha1 sha256 sha512 signal singleflight slices slog smtp sort specs sql strconv
    strings subtle sync syscall syslog tabwriter tar tcell template testing textinput textproto time
    timestamppb tls trace unicode unix unsafe url utf16 utf8 uuid v1 viewport websocket x509 xml zerolog zip
    zlib
""")

TYPES = frozenset(dir(builtins)) | word_set("""
    Action Activity addEventListener Annotated Any AnyCancellable AnyPublisher Application Arc Array
    Arrays AsRef Assert assertEquals assertThat assertThrows attr_accessor attr_reader Auth Awaitable
    BaseModel before_action belongs_to BinaryHeap Binding Blob Blueprint Bool Boolean BooleanQuery Box
    BroadcastChannel BTreeMap BTreeSet Buffer buildList Bundle Button Byte Bytes Cache Calendar Callable
    calloc Canvas Carbon Cell Channel Char Character ChronoUnit Class clearTimeout Clock clock_gettime
    Clone Closure Codable Collection Collections Collectors Color Column Comparable Comparator Component
    Composable ConcurrentHashMap Console Consumer ConsumerRecord Context Copy CountDownLatch Counter Cow
    created_at Currency CurrentValueSubject Data dataclass DataFrame Date datetime Debug Decimal Decodable
    Default defaultdict deleted_at Depends Deque Deref Deserialize Dict Dictionary Dir Directory
    Dispatchers Display Double Drop Duration Either Element emptyList Encodable Entry Enum Enumerable Eq
    Equatable Err Error ETag Event Exception ExoPlayer fclose fetch Field File Files Float Flow FlowRow
    Flux Fn FnMut FnOnce fopen ForEach ForkJoinPool Formatter fprintf Fragment fread free From FromStr
    Func Function Future fwrite FxHashMap Gate Generator Generic Guid has_many Hash Hashable Headers Heap
    Http Identifiable Image InetAddress innerHTML Instant Int Integer Intent IntEnum IntersectionObserver
    IntFlag Into IntoIterator IPAddr IpAddr IPAddress Iterable Iterator Json json_decode json_encode
    LaunchedEffect Lazy LazyColumn LazyRow List listOf Literal Locale localStorage Lock Log Logger Long
    lru_cache Mail Mailable MainActor make_shared make_unique malloc Map mapOf Mapping Matcher Math
    MathContext maxOf MaybeUninit memcmp memcpy memmove Memory memset MeterRegistry MidpointRounding minOf
    Mock Modifier Mono MultipartFile mutableListOf mutableMapOf Mutex NamedTuple namedtuple nanosleep
    NavigationStack no_std Node None NonNull Nothing Notification Nullable Number Numeric Object
    ObjectMapper Objects off_t Offset Ok OkHttp Omit OnceCell OnceLock onChange onClick onCreate onDestroy
    onResume onStart onStop onSubmit OpenStruct Option Optional Ord Ordering Page Pageable Pair parseFloat
    parseInt Partial PartialEq PartialOrd PassthroughSubject Path PathBuf Pathname Paths Pattern Period
    PeriodicTimer PhantomData Pick pid_t Pin Predicate printf ProblemDetail ProblemDetails ProducerRecord
    Promise Props Protocol ptrdiff_t Published qsort QuerySet Queue Random Range Rational Rc ReactNode
    Read Readonly ReadonlyArray realloc Receiver Record RecyclerView RefCell Regex RegExp Request
    requestAnimationFrame Required ResizeObserver Response Result Results Reverse RoundingMode Route Row
    Rule runBlocking RunLoop Runnable RwLock Scaffold Scanner Schema SecretStr Seek Self Semaphore Send
    Sendable Sender Seq Sequence Serializable Serialize Serializer Series sessionStorage Set setInterval
    setOf setTimeout shared_ptr Short size_t Sized sizeof SmallVec snprintf SocketAddr Some Span
    SplittableRandom sprintf ssize_t Stack State static_cast Stopwatch Storage Str strcmp strcpy strdup
    Stream StrEnum String string_view StringIO StringScanner strlen strncmp strncpy Struct structuredClone
    SupervisorJob Supplier Surface Symbol Sync Task Tempfile Tensor Test Text textContent Thread Throwable
    Time time_t timedelta Timer timespec Triple TryFrom Tuple Type TypedDict TypeVar Union unique_ptr Unit
    unordered_map updated_at Uri useCallback useContext useEffect useMemo useMutation useQuery useReducer
    useRef useState useSyncExternalStore Validator Vec VecDeque View viewDidLoad ViewSet Void Weak
    withContext Worker Write ZodError Zone
""")

# Apart from TYPES, which a first-release program's weights depend on.
_MORE_TYPES = frozenset([*typing.__all__, *collections.abc.__all__]) | word_set("""
    AbortController AbortSignal ArrayBuffer ArrayDeque ArrayLike ArrayList AsyncIterable AtomicBool
    AtomicBoolean AtomicInteger AtomicLong BigDecimal BigInteger BufRead
    BufReader BufWriter CancellationToken CompletableFuture ConcurrentDictionary ConcurrentMap Condvar
    DateTime DateTimeOffset EventArgs EventEmitter EventHandler EventSource EventTarget Executor
    ExecutorService FormattableString HashMap HashSet HttpClient IAsyncEnumerable ICollection IComparable
    IDictionary IDisposable IEnumerable IEquatable IList ILogger InputStream IOException IpAddr
    IReadOnlyCollection IReadOnlyDictionary IReadOnlyList JoinHandle LinkedHashMap LocalDate LocalDateTime
    OsStr OsString OutputStream RangeInclusive ReadableStream ReturnType StringBuilder
    SystemTime TcpListener TcpStream TimeSpan TimeUnit TreeMap UdpSocket Uint8Array ValueTask WeakMap
""")

PRODUCTS = word_set("""
    Amazon Android Angular Apple April Arduino Artisan August AutoMapper Azure Blazor Bluetooth Boost Boot
    Cargo Catch2 Celery Celsius Chrome ClickHouse CMake Coil Combine Compose Dapper Dart Datadog December
    Django Docker DynamoDB Elasticsearch Elixir Eloquent English ESLint Excel Express Fahrenheit FastAPI
    February Firefox Flask FluentAssertions FluentValidation FreeRTOS French Friday German Git GitHub
    GitLab Go Google GoogleTest Gradle Grafana GraphQL gRPC Guava Guzzle Helm Hibernate I ImageSharp iOS
    iPad iPhone Jackson January Java JavaScript Jenkins Jest Jira July June JUnit Jupiter Kafka Kotlin
    Ktor Kubernetes Laravel Latin Linux Lombok Lucene macOS MapStruct March Markdown Maven May MediatR
    MessagePack Messenger Micrometer Mockito Monday MongoDB Mongoose Monolog Moq MySQL Next November NuGet
    NumPy NUnit OAuth October OpenAPI OpenCV OpenSearch OpenTelemetry Pandas Parquet PayPal Pest PHPUnit
    Playwright Polly Postgres PostgreSQL Prisma Prometheus Protobuf Pydantic Python PyTorch Qt RabbitMQ
    Rails React Redis Retrofit Room RSpec Ruby Rust RxJava RxSwift Safari Saturday Scala Sentry September
    Serde Serilog Sidekiq SignalR Slack Spanish Spring SQLAlchemy SQLite Storybook Stripe Sunday Swift
    SwiftUI Symfony Tailwind Terraform Testcontainers Thursday Tokio Tuesday Twilio TypeScript UIKit
    Unicode Unity Vitest Vue WebForms WebRTC WebSocket Wednesday Windows WireMock WordPress WorkManager
    xUnit YouTube Zephyr Zod
""")

# Libraries name things from these words alone; a project's own names nearly always add one of its domain.
_GENERIC_WORDS = word_set("""
    abort abstract action active adapter addr advice analyzer annotation app application argument array as
    assertion async atomic attribute attributes auth background bar base basic bean big binary binding bit
    block blocking bool boolean bounded box buf buffer buffered builder bundle byte bytes cache callback
    cancellation case cell channel char charset check class client cloneable closeable code collection
    column command comparer compat compiler completable completion component concurrent configuration
    connection constraint content context controller converter cookie core coroutine create culture cursor
    data date day db decimal decoder decorator default defaults definition delegate descriptor diagnostic
    dialog dictionary digest directory dispatch dispatcher disposable dom double duration element emit
    emitter encoder engine entity entry enumerable enumerator environment equality error event exception
    executor expression extension factory fetch field file filter float flow form format formatter found
    frame from fs function future generator get global graph group handle handler hash header headers
    health helper host hosted html http i icon id illegal image immutable index info initializer inject
    input inspector instance int integer interceptor interface interval invalid io is item iter iterable
    iterator jdbc job join jpa json key kind label launch layout level lifecycle limiter linked list
    listener live load loader local lock log logger logging loop mailer main manager map mapper marker
    matcher media memory menu message meta metadata method middleware mock model module month mutable
    mutex name named native navigation network new node not notification null number object observable
    observer of offset once only operation option options ordered output paging parallel param parameter
    parameters params parse parser partial path permission persistence pipe pipeline plugin pointer pool
    predicate preferences priority process progress promise property provider publisher qualifier query
    queryable queue random range raw reactive read readable reader record reentrant ref reference regex
    registry remote renderer repository request resolver resource response rest result results retry route
    router row rule runner runtime safe scheduled scheduler schema scope search security select selector
    semaphore sequence serializer server service servlet session set settings shared signal simple slim
    socket sorted source span sql stack standard state static status storage store stream strict string
    style subject subscriber supplier sync syntax system table task tcp template temporary test text
    thread time timeout timer to token transaction transform transformer tree type typed udp uint unit
    unsupported uri url util utils validation validator value vec vector view visitor wait watch weak web
    window with work worker wrapper writable write writer xml year zone zoned
""")
_PLATFORM_PREFIX = re.compile(
    r"(?:NS|UI|AV|CG|CL|CM|CA|MK|MP|SK|WK|HK|UN|LP|PH|PK|CB|CN|CI|CP|NW|AT|EK|XC|HTML|SVG|URL|JSON"
    r"|Q)[A-Z][a-zA-Z]"
    r"|(?:SDL|HAL|GL|gl|vk|esp|nrf|wp|preg|str|array|mb|sqlite3|curl|uv)_"
    r"|[xv](?:Task|Queue|Semaphore|Timer)|i[A-Z]"
    r"|\w+(?:Kit|DB|SQL|Sharp|JS|San|Sanitizer|Compat)$|[KMGT]i?[BH]z?$"
)
_FROM_RUST = re.compile(
    r"(?:NonZero|Atomic)[IU](?:\d+|size)|Async(?:Buf)?(?:Read|Write|Seek)|Unpin|Ipv[46]Addr"
)
_SIZED_NUMBER = re.compile(r"(?:[uU]?[iI]nt|[fF]loat|Vec|Mat)\d+\w*|pthread_\w+|\w+Async")


def is_library_name(name: str) -> bool:
    return (
        name in TYPES
        or name in PRODUCTS
        or bool(_PLATFORM_PREFIX.match(name) or _SIZED_NUMBER.fullmatch(name))
    )


def is_standard_name(name: str) -> bool:
    return is_library_name(name) or name in _MORE_TYPES or bool(_FROM_RUST.fullmatch(name))


def sounds_generic(name: str) -> bool:
    return _GENERIC_WORDS.issuperset(words(name))


def is_library_package(name: str, language: str) -> bool:
    """Python's standard library has names, such as `queue` and `token`, that other projects use freely."""
    if name in _GO_PACKAGES and language in ("go", ""):
        return True
    if name in sys.stdlib_module_names:
        return language in ("python", "") or name in ("os", "io", "http", "time", "json", "datetime")
    return name.lower() in PACKAGES and name not in _ALSO_PROJECTS
