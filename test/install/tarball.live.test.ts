import { describeInstalling, packedTarball } from './installing';

describeInstalling(packedTarball, { deploy: true });
